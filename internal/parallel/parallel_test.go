package parallel

import (
	"slices"
	"testing"
)

func TestEachJobIsDoneOnce(t *testing.T) {
	for workers := range 4 {
		done := make([]int, 100)
		For(len(done), workers, func(job int) { done[job]++ })
		if slices.Min(done) != 1 || slices.Max(done) != 1 {
			t.Errorf("%d workers did the jobs %v times", workers, done)
		}
	}
}

func TestAWorkersPanicIsTheCallers(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("recovered %v", cause)
		}
	}()
	both := make(chan struct{})
	For(2, 2, func(int) {
		select {
		case both <- struct{}{}:
		case <-both:
		}
		panic("broken")
	})
}
