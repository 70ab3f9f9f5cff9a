package pipeline

import (
	"context"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"time"
)

// paceCollector keeps the garbage collector's allowance in step with the heap, until ctx ends.
func paceCollector(ctx context.Context) {
	percent := 100
	defer debug.SetGCPercent(debug.SetGCPercent(percent))
	live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(superviseEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		runtimemetrics.Read(live)
		if next := garbagePercent(live[0].Value.Uint64()); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

// garbagePercent returns how much garbage a live heap of so many bytes may gather. Go's own 100%
// would double a large network's memory, to save little: histories and models hold few pointers,
// so collecting is cheap.
func garbagePercent(live uint64) int {
	const allowance, least = 128 << 20, 25
	return int(max(100*allowance/max(live, allowance)/5*5, least))
}
