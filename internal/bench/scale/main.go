// Command scale measures the daemon beside a bare relay, and how its costs grow.
//
//	go run ./internal/bench/scale [flags] [daemon] [small] [start] [growth] [rows] [peer] [shards] [shares]
//
// It needs Linux. docs/reference/performance.md explains the parts and their figures.
package main

import (
	"context"
	"flag"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/command/console"
	"ekmcd/internal/dev/testserver"
)

// options are the command's flags.
type options struct {
	ekmcd                     string // the program
	sensors, history, backlog int
	young, steps, rows, runs  int
	lease                     time.Duration
	shardCounts               []int
	files, peer               string
	release                   string // a git revision
}

func main() {
	log.SetFlags(0)
	serveIfAsked()
	o := options{shardCounts: []int{1, 2, 4}}
	flag.StringVar(&o.ekmcd, "ekmcd", "", "the `program` to measure (default: built from this module)")
	flag.IntVar(&o.sensors, "sensors", 10_000, "in the simulated network")
	flag.IntVar(&o.history, "history", 4000, "steps of first history")
	flag.IntVar(&o.young, "young", imputer.Reach, "steps to drain just after the sensors have gone dark")
	flag.IntVar(&o.backlog, "backlog", 48, "steps to drain; the daemon retrains every 24")
	flag.IntVar(&o.steps, "steps", 26, "steps to time one by one, or to publish in the part shares")
	flag.IntVar(&o.rows, "rows", 2000, "of the shorter file of the part rows")
	flag.IntVar(&o.runs, "runs", 1, "of each command of the parts rows and peer; the fastest counts")
	flag.DurationVar(&o.lease, "lease", time.Minute, "of the part shards")
	flag.StringVar(&o.files, "files", "", "`SENSORS,TRAIN,READINGS` for the part peer")
	flag.StringVar(&o.peer, "peer", "", "a shell `command` that fills $READINGS, given $SENSORS and $TRAIN, into $OUT")
	flag.StringVar(&o.release, "release", "40eb015", "the git `revision` with which the part start compares")
	flag.Parse()
	parts := flag.Args()
	if len(parts) == 0 {
		parts = []string{"small", "daemon", "start", "growth", "rows"}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r := &fixture{ctx: ctx}
	defer r.close()
	run(r, o, parts, os.Stdout)
}

// serveIfAsked never returns in a process that was started as a server or as the relay.
func serveIfAsked() {
	testserver.ServeNATSIfAsked()
	if path := os.Getenv(relayConfig); path != "" {
		log.Fatal(relay(context.Background(), path))
	}
}

// A bench is what the parts share.
type bench struct {
	testserver.T
	options
	out        io.Writer
	firstStart float64 // its seconds, once the part daemon has measured it
}

// printf prints a line of the results.
func (b *bench) printf(format string, args ...any) { console.Linef(b.out, format, args...) }

func run(t testserver.T, o options, names []string, out io.Writer) {
	b := &bench{T: t, options: o, out: out}
	parts := map[string]func(){
		"daemon": func() { b.firstStart = b.daemon(b.sensors) },
		"small":  func() { b.daemon(b.sensors / 10) },
		"start":  b.compareWithRelease,
		"growth": b.growth,
		"rows":   b.longerFile,
		"shards": b.shards,
		"shares": b.shares,
		"peer":   b.compareWithPeer,
	}
	if i := slices.IndexFunc(names, func(name string) bool { return parts[name] == nil }); i >= 0 {
		t.Fatalf("there is no part %q; choose from daemon, small, start, growth, rows, peer, shards and shares", names[i])
	}
	if b.ekmcd == "" {
		b.ekmcd = filepath.Join(t.TempDir(), "ekmcd")
		b.command("go", "build", "-o", b.ekmcd, "ekmcd/cmd/ekmcd")
	}
	for _, name := range names {
		parts[name]()
	}
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// command runs a program that must succeed, and returns what it printed.
func (b *bench) command(program string, args ...string) string {
	output, err := exec.CommandContext(b.Context(), program, args...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// write makes a file in dir, and returns its path.
func (b *bench) write(dir, name string, content []byte) string {
	path := filepath.Join(dir, name)
	b.must(os.WriteFile(path, content, 0o600))
	return path
}
