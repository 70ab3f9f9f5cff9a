package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
)

// recountEvery is how old the count of waiting messages may get. It is several passes of a loop that is not blocked.
const recountEvery = time.Second

// restPerRecount spaces the counts by how long they take. A large shard's subscription costs NATS seconds of CPU time.
const restPerRecount = 4

// A backlog keeps the count of waiting messages true while its loop is blocked, and cannot count them itself.
type backlog struct {
	mu        sync.Mutex
	position  broker.Position
	subjects  []string
	filters   [][]string
	countedAt time.Time // by the loop
}

// took notes the last message that the loop has taken.
func (b *backlog) took(position broker.Position) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.position = position
}

// counted notes that the loop has reported a count of its own.
func (b *backlog) counted(position broker.Position, s share) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.position, b.subjects, b.filters, b.countedAt = position, s.AllSubjects(), s.filters, time.Now()
}

// watch counts in the background, whenever the loop has not, until the returned function is called.
func (b *backlog) watch(ctx context.Context, from *broker.Broker, r *admin.Reporter) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause := recountEvery; retry.Sleep(ctx, pause); {
			began := time.Now()
			b.recount(ctx, from, r)
			pause = max(recountEvery, min(restPerRecount*time.Since(began), time.Minute))
		}
	})
	return func() { cancel(); watching.Wait() }
}

// recount subscribes a second reader at the loop's position, only to learn how many messages follow it.
func (b *backlog) recount(ctx context.Context, from *broker.Broker, r *admin.Reporter) {
	b.mu.Lock()
	position, subjects, filters, countedAt := b.position, b.subjects, b.filters, b.countedAt
	b.mu.Unlock()
	if time.Since(countedAt) < recountEvery {
		return
	}
	reader := from.NewReader(subjects, position, slog.New(slog.DiscardHandler))
	reader.Narrow(ctx, filters)
	defer reader.Close(context.WithoutCancel(ctx))
	if err := reader.Subscribe(ctx); err == nil {
		r.SetPending(reader.Pending)
	} else if ctx.Err() == nil {
		r.Status.Raise(status.NoBroker, err.Error())
	}
}
