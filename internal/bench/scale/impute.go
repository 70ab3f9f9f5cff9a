package main

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// fastest returns the cost of a command's fastest run.
func (b *bench) fastest(env []string, program string, args ...string) cost {
	best := cost{wall: math.Inf(1)}
	for range b.runs {
		cmd, began := exec.CommandContext(b.Context(), program, args...), time.Now()
		cmd.Env = append(os.Environ(), env...)
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		if wall := time.Since(began).Seconds(); wall < best.wall {
			best = cost{wall, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}
		}
	}
	return best
}

// longerFile times impute on 50 sensors, of which a tenth are dark for the last quarter of the rows.
func (b *bench) longerFile() {
	const sensors = 50
	dir := b.TempDir()
	impute := func(rows int) cost {
		series := simulate(sensors).Take(rows)
		for i := 0; i < sensors; i += 10 {
			series = series.Fail(i, rows*3/4, rows)
		}
		return b.fastest(nil, b.ekmcd, "impute", "--sensors", b.write(dir, "sensors.csv", series.SensorsCSV()),
			"--readings", b.write(dir, "readings.csv", series.CSV()), "--out", filepath.Join(dir, "out.csv"))
	}
	short, long := impute(b.rows), impute(10*b.rows)
	b.printf("impute, from %d to %d rows (at most 12)", b.rows, 10*b.rows)
	b.printf("  time %.1f (%.2f and %.2f s), CPU %.1f", long.wall/short.wall, short.wall, long.wall, long.cpu/short.cpu)
}

func (b *bench) compareWithPeer() {
	files := strings.Split(b.files, ",")
	if len(files) != 3 || b.peer == "" {
		b.Fatal("the part peer needs -files SENSORS,TRAIN,READINGS and -peer COMMAND")
	}
	out := filepath.Join(b.TempDir(), "out.csv")
	own := b.fastest(nil, b.ekmcd, "impute", "--sensors", files[0], "--train", files[1], "--readings", files[2], "--out", out)
	peer := b.fastest([]string{"SENSORS=" + files[0], "TRAIN=" + files[1], "READINGS=" + files[2], "OUT=" + out}, "sh", "-c", b.peer)
	b.printf("impute beside the peer")
	b.printf("  time %.2f of the peer's (%.2f and %.2f s), CPU %.2f (%.2f and %.2f s)", own.wall/peer.wall, own.wall, peer.wall, own.cpu/peer.cpu, own.cpu, peer.cpu)
}
