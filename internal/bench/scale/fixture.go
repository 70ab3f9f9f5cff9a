package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"
)

// A fixture stands in for a test, so that package testserver can serve a command.
type fixture struct {
	ctx      context.Context //nolint:containedctx // as a test has one
	mu       sync.Mutex
	cleanups []func()
}

func (r *fixture) Helper()                           {}
func (r *fixture) Context() context.Context          { return r.ctx }
func (r *fixture) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }

func (r *fixture) Cleanup(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, f)
}

func (r *fixture) Fatal(args ...any) {
	r.close()
	log.Fatal(args...)
}

func (r *fixture) TempDir() string {
	dir, err := os.MkdirTemp("", "ekmcd-scale-")
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (r *fixture) close() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}
