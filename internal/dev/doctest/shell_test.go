package doctest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ekmcd/internal/dev/testserver"
)

// prelude makes a failed command visible, and stands in for the reader's place in the repository.
// The one command that it replaces is the build of InfluxDB, which testserver has done already.
const prelude = `
trap 'failed=$BASH_COMMAND' ERR
go() {
	case "$*" in
	"install github.com/influxdata/influxdb/cmd/influxd@v1.8.10") ln -s "$INFLUXD" "$GOBIN/influxd" ;;
	*) command go -C "$REPOSITORY" "$@" ;;
	esac
}
`

// A shell is a reader's terminal: one bash process, in a folder that has a copy of docs/example.
type shell struct {
	t       *testing.T
	scratch string
	in      io.Writer
	out     *bufio.Reader
}

func startShell(t *testing.T) *shell {
	t.Helper()
	repository, err := filepath.Abs(root)
	check(t, err)
	influxd, err := testserver.Influxd()
	check(t, err)

	bash := exec.CommandContext(t.Context(), "bash")
	bash.Dir = t.TempDir()
	check(t, os.CopyFS(filepath.Join(bash.Dir, "docs", "example"), os.DirFS(filepath.Join(root, "docs", "example"))))
	bash.Env = append(os.Environ(), "REPOSITORY="+repository, "INFLUXD="+influxd,
		"no_proxy=127.0.0.1", "GOFLAGS=-buildvcs=false")
	// The servers that the pages start are in the shell's process group, and end with it.
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	bash.Cancel = func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) }
	in, err := bash.StdinPipe()
	check(t, err)
	out, err := bash.StdoutPipe()
	check(t, err)
	s := &shell{t: t, scratch: t.TempDir(), in: in, out: bufio.NewReader(out)}
	check(t, bash.Start())
	t.Cleanup(func() { _ = bash.Wait() }) // it reports that it was killed
	_, err = io.WriteString(in, prelude)
	check(t, err)
	return s
}

// run returns what some commands print, and the last of them that failed, if any did.
func (s *shell) run(commands string) (output, failed string) {
	s.t.Helper()
	script, log := filepath.Join(s.scratch, "script"), filepath.Join(s.scratch, "output")
	check(s.t, os.WriteFile(script, []byte(commands), 0o600))
	_, err := fmt.Fprintf(s.in, "failed=; source %q </dev/null >%q 2>&1; printf '%%s\\0' \"$failed\"\n", script, log)
	check(s.t, err)
	failed, err = s.out.ReadString(0)
	check(s.t, err)
	return read(s.t, log), strings.TrimSuffix(failed, "\x00")
}
