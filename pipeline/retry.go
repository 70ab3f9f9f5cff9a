package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/daemon/retry"
	"ekmcd/storage"
)

const (
	firstRetry    = 100 * time.Millisecond
	slowestRetry  = 10 * time.Second
	maxRetryAfter = 5 * time.Minute // the longest wait that a server can ask for
)

var errStopping = errors.New("stopping") // the daemon, or a shard that is to move or replay

// retry tries until it succeeds, the error is fatal, or the daemon is stopping.
// Waiting for another server is not a stall, so the pulse rests meanwhile.
func (n *network) retry(ctx context.Context, doing string, try func(context.Context) error) error {
	defer n.pulse.rest()()
	delays := backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: slowestRetry, Multiplier: 2, RandomizationFactor: 0.2}
	for failures := 0; ; failures++ {
		err := try(ctx)
		if err == nil {
			if failures > 0 {
				n.log.Info(doing+" works again", "failures", failures)
			}
			return nil
		}
		if retry.IsFatal(err) || errors.Is(err, cluster.ErrLeaseLost) {
			return err
		}

		delay := delays.NextBackOff()
		if unavailable, ok := errors.AsType[*storage.UnavailableError](err); ok {
			delay = max(delay, min(unavailable.RetryAfter, maxRetryAfter))
		}
		n.log.Error(doing+" failed", "error", err, "retry_in", delay.Round(time.Millisecond))
		select {
		case <-time.After(delay):
		case <-n.stopping:
			return fmt.Errorf("%w, and %s failed: %w", errStopping, doing, err)
		}
	}
}
