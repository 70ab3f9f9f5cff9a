// Package parallel spreads independent jobs over the processors.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls do with each of 0 … jobs−1, on at most so many goroutines, of which the caller's is one.
// It returns when all have ended. A panic in any of them is raised again in the caller's.
func For(jobs, workers int, do func(job int)) {
	var next atomic.Int64
	work := func() {
		for job := int(next.Add(1) - 1); job < jobs; job = int(next.Add(1) - 1) {
			do(job)
		}
	}
	var others sync.WaitGroup
	var repeatPanic atomic.Pointer[func()]
	for range min(workers, jobs) - 1 {
		others.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					repeatPanic.Store(new(func() { panic(cause) }))
				}
			}()
			work()
		})
	}
	defer func() {
		next.Store(int64(jobs))
		others.Wait()
		if repeat := repeatPanic.Load(); repeat != nil {
			(*repeat)()
		}
	}()
	work()
}
