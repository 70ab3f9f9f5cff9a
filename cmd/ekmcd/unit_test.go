package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ekmcd/internal/config"
	"ekmcd/internal/dev/testserver"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, args string, status int, says string) {
	t.Helper()
	if got, out, errs := invoke(t, args, ""); got != status || !strings.Contains(out+errs, says) {
		t.Errorf("ekmcd %s: status %d and %q, want %d and %q", args, got, out+errs, status, says)
	}
}

// useUnit stands a new folder in for the package's, and moves the test to an empty one.
func useUnit(t *testing.T, configuration string) {
	t.Helper()
	packaged := unit
	t.Cleanup(func() { unit = packaged })
	unit = config.Unit{Dir: t.TempDir(), StateDir: t.TempDir()}
	writeFile(t, unit.File(), configuration)
	writeFile(t, filepath.Join(unit.Dir, "sensors.csv"), threeSensors)
	inFolder(t)
}

// startDaemon runs a daemon on config.toml until the test ends, and waits until it is ready.
func startDaemon(t *testing.T, web string) {
	t.Helper()
	ended := make(chan int)
	go func() { ended <- execute(t.Context(), []string{"run"}, nil, io.Discard, t.Output()) }()
	t.Cleanup(func() {
		if status := <-ended; status != 0 {
			t.Errorf("the daemon ended with status %d", status)
		}
	})
	testserver.Eventually(t, "the daemon is ready", func() bool {
		status, _ := testserver.Get(t, "http://"+web+"/readyz")
		return status == http.StatusOK
	})
}

func TestCommandsFindTheUnitsConfigurationSecretsAndVariables(t *testing.T) {
	db := testserver.StartInfluxDB(t)
	text := fmt.Sprintf("state_dir = '${STATE_DIRECTORY}'\n[influxdb]\nurl = '${TEST_URL}'\nbucket = %q\n"+
		"token_file = '${CREDENTIALS_DIRECTORY}/influx-token'\n%s", testserver.Bucket, oneNetwork)
	useUnit(t, text)
	expect(t, "check", exitConfig, "TEST_URL is not set")

	writeFile(t, filepath.Join(unit.Dir, "environment"), "TEST_URL='"+db.URL+"'\n")
	writeFile(t, filepath.Join(unit.Dir, "credentials/influx-token"), testserver.Token)
	expect(t, "check", 0, unit.File()+" is valid")
	expect(t, "check --config "+unit.File(), 0, "is valid")
	expect(t, "run", exitConfig, "config.toml: no such file")
	if status, body := testserver.Get(t, db.URL+"/query?q=SHOW+DATABASES"); status != http.StatusUnauthorized {
		t.Fatalf("the server needs no token: %s", body)
	}
	expect(t, "backfill --from 2025-01-01 --to 2025-01-02", exitFailure, "InfluxDB has no readings") // so the token was taken

	// A file in the working folder comes first, and gets nothing of the unit's.
	writeFile(t, "config.toml", text)
	expect(t, "check", exitConfig, "TEST_URL is not set")

	t.Setenv("TEST_URL", "the command's own")
	expect(t, "check --config "+unit.File(), exitConfig, "influxdb.url: must be an address")
}

func TestAnEnvironmentFileThatCannotBeReadIsReported(t *testing.T) {
	useUnit(t, oneNetwork)
	writeFile(t, filepath.Join(unit.Dir, "environment/is-a-folder"), "")
	expect(t, "check", 0, "its variables are not set")
	writeFile(t, unit.File(), oneNetwork+"lag = '${TEST_LAG}'\n")
	expect(t, "check", exitConfig, "its variables are not set")
}

func TestStatusNeedsNoSecretAndReloadReportsTheDaemonsAnswer(t *testing.T) {
	web, socket := testserver.FreeAddress(t), filepath.Join(t.TempDir(), "r")
	useUnit(t, fmt.Sprintf("[http]\nlisten = %q\n[influxdb]\ntoken_file = 'absent'\n%s", web, oneNetwork))
	t.Setenv(reloadSocketVariable, socket)
	expect(t, "reload", exitFailure, "is the daemon running")

	left, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket}) // as a killed daemon leaves it
	if err != nil {
		t.Fatal(err)
	}
	left.SetUnlinkOnClose(false)
	_ = left.Close()

	valid := fmt.Sprintf("[http]\nlisten = %q\n[nats]\nlisten = %q\n%s", web, testserver.FreeAddress(t), oneNetwork)
	inFolder(t, "sensors.csv", threeSensors, "config.toml", valid)
	startDaemon(t, web)
	if _, err := listenForReloads(context.WithoutCancel(t.Context()), socket); err == nil {
		t.Error("a second daemon took the socket of the first")
	}

	writeFile(t, "config.toml", valid+"lagg = 2\n")
	expect(t, "reload", exitFailure, "network[t].lagg: unknown key")
	writeFile(t, "config.toml", valid)
	writeFile(t, "sensors.csv", threeSensors+"added,52.52,13.41\n")
	expect(t, "reload", 0, "")
	testserver.Eventually(t, "the status has the new sensor", func() bool {
		_, out, _ := invoke(t, "status --json --config "+unit.File(), "")
		return strings.Contains(out, `"added"`)
	})
}

func TestJournalGetsPriorities(t *testing.T) {
	var out strings.Builder
	log := journalLogger(&out, slog.LevelDebug)
	log.Debug("a")
	log.Info("b", "sensor", "x\n<0>y")
	log.With("network", "air").Warn("c")
	log.Error("d")
	want := `<7>level=DEBUG msg=a
<6>level=INFO msg=b sensor="x\n<0>y"
<4>level=WARN msg=c network=air
<3>level=ERROR msg=d
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
