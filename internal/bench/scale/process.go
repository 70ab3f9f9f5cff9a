package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ekmcd/internal/dev/testserver"
)

// A process is a daemon or the relay.
type process struct {
	*bench
	cmd        *exec.Cmd
	http       string    // a daemon's address
	began      time.Time // when it was started
	subscribed time.Time // when it was ready for its first message
	ended      chan struct{}
}

// start returns once the process has subscribed. Its warnings and errors are passed on.
func (b *bench) start(cmd *exec.Cmd) *process {
	stderr, err := cmd.StderrPipe()
	b.must(err)
	p := &process{bench: b, cmd: cmd, began: time.Now(), ended: make(chan struct{})}
	b.must(cmd.Start())
	b.Cleanup(p.kill)
	subscribed := make(chan time.Time, 1)
	go func() {
		defer close(p.ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if line := lines.Text(); !strings.Contains(line, "INFO") {
				log.Print(line)
			} else if strings.Contains(line, "subscribed") && len(subscribed) == 0 {
				subscribed <- time.Now()
			}
		}
		_ = cmd.Wait() // stop looks at how it ended
	}()
	select {
	case p.subscribed = <-subscribed:
	case <-p.ended:
		b.Fatalf("%s ended: %v", cmd, cmd.ProcessState)
	}
	return p
}

// A setup says what a daemon's configuration holds besides the defaults.
type setup struct {
	dir            string // has sensors.csv and history.csv
	name           string // of its file and its state directory
	nats, influxDB string
	bucket         string
	top, network   string // more lines, before the first table and in [[network]]
}

// configure writes the configuration, and returns its path and the daemon's HTTP address.
func (b *bench) configure(s setup) (path, http string) {
	http = testserver.FreeAddress(b)
	return b.write(s.dir, s.name+".toml", fmt.Appendf(nil, `state_dir = %q
%s
[http]
listen = %q
[nats]
servers = [%q]
[influxdb]
url = %q
token = %q
bucket = %q
[[network]]
name = %q
subjects = ["sensors.temperature.*"]
sensors = "sensors.csv"
history = "history.csv"
step = "1h"
%s
`, filepath.Join(s.dir, s.name), s.top, http, s.nats, s.influxDB, testserver.Token, s.bucket, networkName, s.network)), http
}

func (b *bench) startDaemon(s setup) *process { return b.startConfigured(b.configure(s)) }

func (b *bench) startConfigured(path, http string) *process {
	p := b.start(exec.CommandContext(b.Context(), b.ekmcd, "run", "--config", path))
	p.http = http
	return p
}

func (b *bench) startRelay(s setup) *process {
	path, _ := b.configure(s)
	self, err := os.Executable()
	b.must(err)
	cmd := exec.CommandContext(b.Context(), self)
	cmd.Env = append(os.Environ(), relayConfig+"="+path)
	return b.start(cmd)
}

// pause returns once every thread has stopped.
func (p *process) pause() {
	p.must(p.cmd.Process.Signal(syscall.SIGSTOP))
	p.await(func() bool {
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.cmd.Process.Pid))
		return err == nil && !slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
			words := p.proc("task/"+thread.Name()+"/stat", ")")
			return len(words) > 0 && words[0] != "T"
		})
	})
}

func (p *process) resume() time.Time {
	now := time.Now()
	p.must(p.cmd.Process.Signal(syscall.SIGCONT))
	return now
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.ended
}

// stop lets a daemon drain, and returns its peak of resident memory in MiB, last checkpoint included.
func (p *process) stop() (peak float64) {
	peak = p.peak()
	p.must(p.cmd.Process.Signal(syscall.SIGTERM))
	for {
		select {
		case <-time.After(10 * time.Millisecond):
			peak = max(peak, p.peak())
		case <-p.ended:
			if !p.cmd.ProcessState.Success() {
				p.Fatalf("the daemon ended with %v", p.cmd.ProcessState)
			}
			return peak
		}
	}
}

// proc returns the words after the last mark in one of the kernel's files; none once the process has ended.
func (p *process) proc(file, mark string) []string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file))
	if at := strings.LastIndex(string(text), mark); at >= 0 {
		return strings.Fields(string(text[at+len(mark):]))
	}
	return nil
}

func (p *process) number(text string) float64 {
	v, err := strconv.ParseFloat(text, 64)
	p.must(err)
	return v
}

func (p *process) peak() float64 { return p.memory("VmHWM:") }

// memory returns a line of /proc/PID/status, in MiB.
func (p *process) memory(line string) float64 {
	if words := p.proc("status", line); len(words) > 0 {
		return p.number(words[0]) / 1024
	}
	return 0
}

// cpu returns the seconds of processor time used so far, to a hundredth.
func (p *process) cpu() float64 {
	words := p.proc("stat", ")")
	if len(words) < 13 {
		p.Fatalf("%s has ended", p.cmd)
	}
	return (p.number(words[11]) + p.number(words[12])) / 100
}

// await polls until something holds, for as long as the process runs.
func (p *process) await(holds func() bool) {
	for delay := 40 * time.Millisecond; ; delay = min(delay*5/4, 250*time.Millisecond) {
		select {
		case <-p.ended:
			p.Fatalf("%s ended: %v", p.cmd, p.cmd.ProcessState)
		case <-time.After(delay):
		}
		if holds() {
			return
		}
	}
}

// idle reports whether the process does next to nothing for a tenth of a second.
func (p *process) idle() bool {
	before := p.cpu()
	time.Sleep(100 * time.Millisecond)
	return p.cpu()-before < 0.015
}

// metrics returns a daemon's own, by their names without the prefix.
func (p *process) metrics() map[string]float64 {
	_, page := testserver.Get(p, "http://"+p.http+"/metrics")
	values := map[string]float64{}
	for line := range strings.Lines(page) {
		if rest, ok := strings.CutPrefix(line, "ekmcd_"); ok {
			name, _, _ := strings.Cut(rest, "{")
			values[name] += p.number(strings.TrimSpace(rest[strings.LastIndexByte(rest, ' '):]))
		}
	}
	return values
}

// awaitStep returns a daemon's metrics once it has closed a step and stored all its points.
func (p *process) awaitStep(step time.Time) (m map[string]float64) {
	p.await(func() bool {
		m = p.metrics()
		return m["step_timestamp_seconds"] >= float64(step.Unix()) &&
			m["points_written_total"]+m["points_rejected_total"] >= m["points_measured_total"]+m["points_estimated_total"]
	})
	if lost := m["refused_total"] + m["points_rejected_total"] + m["messages_missed_total"]; lost > 0 {
		p.Fatalf("the daemon lost %v messages or points", lost)
	}
	return m
}
