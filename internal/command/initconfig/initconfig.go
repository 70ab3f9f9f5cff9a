// Package initconfig is ekmcd init: it writes a first configuration from a user's files.
package initconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"ekmcd/internal/config"
	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
	"ekmcd/window"
)

// A Request names the files.
type Request struct {
	Name, Sensors, Out string
	Readings           string        // may be empty, if Step is given
	Step               time.Duration // 0: inferred from the readings
	Table              table.Options
	Keys               []Key // those options as they were given
}

// A Key is a line of a [[network]] section. It has one value or a list of them.
type Key struct {
	Name   string
	Values []string
}

const preamble = `# Written by ekmcd init. The sample configuration has every key, with its default.

state_dir = "${STATE_DIRECTORY:-state}"   # systemd sets the variable

# Without servers, ekmcd runs a NATS server of its own on 127.0.0.1:4222.
[nats]
# servers = ["nats://127.0.0.1:4222"]

# Without a url, points go to the file points.lp in state_dir.
[influxdb]
# url = "http://127.0.0.1:8086"
# organization = "city"
# bucket = "sensors"
# token_file = "${CREDENTIALS_DIRECTORY:-credentials}/influx-token"

[[network]]
`

// Write writes a new configuration, and returns it as loaded. If it does not load, the file is removed.
func Write(r Request) (*config.Config, error) {
	grid, err := r.grid()
	if err != nil {
		return nil, err
	}
	keys := []Key{
		{"name", []string{r.Name}},
		{"subjects", []string{"sensors." + r.Name + ".>"}},
		{"sensors", []string{r.relative(r.Sensors)}},
		{"step", []string{timetext.FormatDuration(grid.Step)}},
	}
	if grid.Offset != 0 {
		keys = append(keys, Key{"offset", []string{timetext.FormatDuration(grid.Offset)}})
	}
	if r.Readings != "" {
		keys = append(keys, Key{"history", []string{r.relative(r.Readings)}})
	}
	text := []byte(preamble)
	for _, key := range append(keys, r.Keys...) {
		line, err := key.line()
		if err != nil {
			return nil, err
		}
		text = append(text, line...)
	}

	file, err := os.OpenFile(r.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists; remove it, or choose another --out", r.Out)
	} else if err != nil {
		return nil, err
	}
	var c *config.Config
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err == nil {
		c, err = config.Check(r.Out)
	}
	if err != nil {
		_ = os.Remove(r.Out) // the first error is the one to report
	}
	return c, err
}

func (r Request) grid() (g window.Grid, err error) {
	if r.Table.Sensors, err = table.ReadSensors(r.Sensors, r.Table); err != nil || r.Readings == "" {
		return window.Grid{Step: r.Step}, err
	}
	readings, err := table.ReadReadings(r.Readings, r.Table)
	switch {
	case err != nil:
		return g, err
	case r.Step != 0:
		return readings.GridOf(r.Step), nil
	}
	return readings.Grid()
}

// relative returns a path from the configuration's folder if the file is within it, and else an absolute one.
func (r Request) relative(path string) string {
	path, _ = filepath.Abs(path)
	folder, _ := filepath.Abs(filepath.Dir(r.Out))
	return strings.TrimPrefix(path, folder+string(filepath.Separator))
}

func (k Key) line() ([]byte, error) {
	values := make([]string, len(k.Values))
	for i, v := range k.Values {
		values[i] = strings.ReplaceAll(v, "${", "$${")
	}
	if len(values) == 1 && k.Name != "subjects" {
		return toml.Marshal(map[string]string{k.Name: values[0]})
	}
	return toml.Marshal(map[string][]string{k.Name: values})
}
