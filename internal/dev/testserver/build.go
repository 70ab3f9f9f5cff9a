// Package testserver starts real InfluxDB and NATS servers on loopback, for the length of a test.
package testserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// influxVersion is the newest InfluxDB that builds with Go alone.
const influxVersion = "1.8.10"

// Influxd returns the path of influxd in the user's cache directory. The first call on a machine
// builds it, which takes minutes: call it from TestMain, where -timeout does not yet count.
var Influxd = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "ekmcd", "influxdb-"+influxVersion)
	staging := filepath.Join(dir, "staging")
	if err := os.MkdirAll(staging, 0o750); err != nil {
		return "", err
	}

	// The test binaries of several packages get here together. One builds and the others wait.
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	binary := filepath.Join(dir, "influxd")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}

	fmt.Fprintf(os.Stderr, "building InfluxDB %s into %s, once\n", influxVersion, dir)
	install := exec.CommandContext(context.Background(), "go", "install", "-ldflags", "-X main.version="+influxVersion,
		"github.com/influxdata/influxdb/cmd/influxd@v"+influxVersion)
	install.Dir = staging
	install.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=", "GOBIN="+staging)
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building influxd: %w\n%s", err, output)
	}
	return binary, os.Rename(filepath.Join(staging, "influxd"), binary)
})
