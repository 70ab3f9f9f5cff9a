// Package retry repeats a request to a server that is down. An error's type says whether to try again.
package retry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"ekmcd/storage"
)

const (
	firstDelay    = 100 * time.Millisecond // short, since many failures are brief
	longestDelay  = 10 * time.Second       // how long a server that is back can go unnoticed
	jitter        = 0.2                    // so that networks do not all try at the same moment
	maxRetryAfter = 5 * time.Minute        // limits the harm of a wrong Retry-After header
)

// ErrStopping says that the work was given up, since the daemon or the shard is stopping.
var ErrStopping = errors.New("stopping")

// Fatalf returns an error that trying again will not cure.
func Fatalf(format string, args ...any) error { return backoff.Permanent(fmt.Errorf(format, args...)) }

// IsFatal reports whether an error is or wraps one of [Fatalf].
func IsFatal(err error) bool { return errors.As(err, new(*backoff.PermanentError)) }

// A Retrier retries the requests of one goroutine.
type Retrier struct {
	Log     *slog.Logger
	Running context.Context        // once it ends, a failed request is not tried again
	Pause   func() (resume func()) // pauses the heartbeat: a restart would not shorten the wait for a server
}

// Do tries until it succeeds, the error is fatal, or Running ends. It logs each failure.
func (r Retrier) Do(ctx context.Context, doing string, try func(context.Context) error) error {
	defer r.Pause()()
	delays := backoff.ExponentialBackOff{InitialInterval: firstDelay, MaxInterval: longestDelay, Multiplier: 2, RandomizationFactor: jitter}
	for failures := 0; ; failures++ {
		err := try(ctx)
		if err == nil && failures > 0 {
			r.Log.Info(doing+" works again", "failures", failures)
		}
		if err == nil || IsFatal(err) || errors.Is(err, ErrStopping) {
			return err
		}
		delay := delays.NextBackOff()
		if unavailable, ok := errors.AsType[*storage.UnavailableError](err); ok {
			delay = max(delay, min(unavailable.RetryAfter, maxRetryAfter))
		}
		r.Log.Error(doing+" failed", "error", err, "retry_in", delay.Round(time.Millisecond))
		if !Sleep(r.Running, delay) {
			return fmt.Errorf("%w, and %s failed: %w", ErrStopping, doing, err)
		}
	}
}

// Sleep waits for d, and returns false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
