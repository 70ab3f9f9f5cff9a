package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"
)

// A rig stands in for a test, so that package testserver can serve a command.
type rig struct {
	ctx      context.Context //nolint:containedctx // as a test has one
	mu       sync.Mutex
	cleanups []func()
}

func (r *rig) Helper()                           {}
func (r *rig) Context() context.Context          { return r.ctx }
func (r *rig) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }

func (r *rig) Cleanup(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, f)
}

func (r *rig) Fatal(args ...any) {
	r.close()
	log.Fatal(args...)
}

func (r *rig) TempDir() string {
	dir, err := os.MkdirTemp("", "ekmcd-scale-")
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (r *rig) close() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}
