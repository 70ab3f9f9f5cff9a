package memory

import (
	"context"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync"
	"time"

	"ekmcd/internal/daemon/retry"
)

// TuneCollector adjusts the garbage collector's percentage to the size of the heap, until stop is called.
func TuneCollector() (stop func()) {
	const tuneEvery = 100 * time.Millisecond // often, since the heap grows quickly while a history is read
	ctx, cancel := context.WithCancel(context.Background())
	percent := 100
	original := debug.SetGCPercent(percent)
	var tuning sync.WaitGroup
	tuning.Go(func() {
		live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for retry.Sleep(ctx, tuneEvery) {
			runtimemetrics.Read(live)
			if next := garbagePercent(live[0].Value.Uint64()); next != percent {
				percent = next
				debug.SetGCPercent(percent)
			}
		}
	})
	return func() {
		cancel()
		tuning.Wait()
		debug.SetGCPercent(original)
	}
}

// garbagePercent returns how much garbage a live heap of so many bytes may gather. Go's own 100%
// would double a large network's memory, to save little: histories and models hold few pointers,
// so collecting is cheap.
func garbagePercent(live uint64) int {
	const allowance, least = 96 << 20, 16 // bytes of garbage for any heap, and the lowest percentage; it moves in steps of 2
	return int(max(100*allowance/max(live, allowance)/2*2, least))
}
