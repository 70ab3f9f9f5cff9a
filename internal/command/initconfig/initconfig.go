// Package initconfig is ekmcd init: it writes a configuration from a user's files or measurement, or adds networks to one.
package initconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/input/table"
)

// A Request names the files.
type Request struct {
	Name         string // may be empty
	Sensors, Out string
	Readings     table.Paths   // may be empty, if Step is given
	Step         time.Duration // 0: inferred from the readings
	Table        table.Options
	Keys         []Key // those options, and other keys, as they were given

	Stored *Stored // nil, or in place of Readings; Sensors may then be empty

	Add  bool        // to Out, which exists
	Unit config.Unit // whose variables Out may use
}

// A Result is the configuration as it loads.
type Result struct {
	*config.Config
	Added   []config.Network
	Subject string // on which the first of them takes messages, unless it has the subjects of [defaults]
	// Fields are where a message has the values of the added networks.
	Fields []string
	Files  []string // that were written besides the configuration
}

const preamble = `# Written by ekmcd init. The sample configuration has every key, with its default.

state_dir = "${STATE_DIRECTORY:-state}"   # systemd sets the variable

# Without servers, ekmcd runs a NATS server of its own on 127.0.0.1:4222.
[nats]
# servers = ["nats://127.0.0.1:4222"]

`

const withoutInfluxDB = `# Without a url, points go to the file points.lp in state_dir.
[influxdb]
# url = "http://127.0.0.1:8086"
# organization = "city"
# bucket = "sensors"
# token_file = "${CREDENTIALS_DIRECTORY:-credentials}/influx-token"
`

// Write writes a new configuration, or appends to one. It writes nothing unless the whole of the result loads.
func Write(r Request) (Result, error) {
	if r.Stored != nil {
		return r.writeFromStored()
	}
	return r.write()
}

// Existing returns the configuration that is added to, or an error if Out is not as the request expects.
func (r Request) Existing() ([]byte, error) {
	existing, err := os.ReadFile(r.Out)
	switch {
	case err == nil && !r.Add:
		return nil, fmt.Errorf("%s exists; remove it, choose another --out, or add a network to it with --add", r.Out)
	case err != nil && (r.Add || !errors.Is(err, fs.ErrNotExist)):
		return nil, err
	}
	return existing, nil
}

func (r Request) write() (Result, error) {
	existing, err := r.Existing()
	if err != nil {
		return Result{}, err
	}
	p, err := r.plan(existing)
	if err != nil {
		return Result{}, err
	}
	text, err := p.text()
	influx := withoutInfluxDB
	if err == nil && r.Stored != nil {
		influx, err = r.influxSection()
	}
	if err != nil {
		return Result{}, err
	}
	mode := os.O_APPEND
	if !r.Add {
		text, mode = preamble+influx+text, os.O_CREATE|os.O_EXCL
	}
	c, err := r.Unit.CheckText(r.Out, append(existing, text...))
	if err != nil {
		return Result{}, err
	}
	file, err := os.OpenFile(r.Out, os.O_WRONLY|mode, 0o644)
	if err != nil {
		return Result{}, err
	}
	_, err = file.WriteString(text)
	if err != nil {
		_ = file.Truncate(int64(len(existing))) // the first error is the one to report
	}
	return p.result(c), errors.Join(err, file.Close())
}

// result finds the plan's networks, which are the last of the configuration.
func (p plan) result(c *config.Config) Result {
	r := Result{Config: c, Subject: p.subject}
	c.Warnings = append(p.warnings, c.Warnings...)
	for _, n := range p.networks {
		if n.compass {
			c.Suggestions = append(c.Suggestions, config.Problem{File: c.File, Key: "network[" + n.name + "]", Cause: compassAdvice})
			continue
		}
		r.Fields = append(r.Fields, n.field)
	}
	r.Added = c.Networks[len(c.Networks)-len(r.Fields):]
	return r
}
