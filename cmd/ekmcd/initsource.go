package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ekmcd/internal/command/initconfig"
	"ekmcd/internal/config"
	"ekmcd/internal/input/table"
)

// findInitSource checks that init has something to start from, and fetches it if that is a measurement.
func findInitSource(cmd *cobra.Command, r *initconfig.Request, m *measurementFlags) error {
	switch {
	case m.wanted():
		if err := checkFileFlags(cmd, r.Sensors != ""); err != nil {
			return err
		}
		return fetchForInit(cmd, r, m)
	case r.Sensors == "":
		return usagef(`"sensors" not set; give --sensors, or --influxdb and --measurement`)
	case len(r.Readings) == 0 && r.Step == 0:
		return usagef("without --readings to infer it from, give --step, such as 1h")
	}
	return m.checkUnused(cmd, "from", "to", "organization")
}

func fetchForInit(cmd *cobra.Command, r *initconfig.Request, m *measurementFlags) error {
	if _, err := r.Existing(); err != nil { // before the long read
		return err
	}
	configured, options := config.Defaults().InfluxDB, r.Table
	if r.Add {
		c, err := unit.Load(r.Out)
		if err != nil {
			return err
		}
		configured = c.InfluxDB
	}
	server, err := m.server(configured)
	if err == nil && r.Sensors != "" {
		options.Sensors, err = table.ReadSensors(r.Sensors, options)
	}
	if err != nil {
		return err
	}
	m.Where = options.Where
	source, err := m.open(cmd, server)
	if err != nil {
		return err
	}
	defer source.DB.Close()
	r.Stored = &initconfig.Stored{Source: source, Server: server, TokenFile: m.tokenFile, TokenVariable: tokenVariable}
	r.Stored.Data, err = m.fetch(cmd, source, options, &r.Step)
	return err
}

// backfillAdvice returns the command that copies the measurement into the new network's series, if init has started from one.
func (m *measurementFlags) backfillAdvice(r initconfig.Request, result initconfig.Result) string {
	if r.Stored == nil || result.InfluxDB.URL == "" {
		return ""
	}
	s, settings := r.Stored, result.Added[0].Settings
	grid := settings.Grid
	from, to := grid.Start(grid.Index(s.Readings[0].Time)), grid.Start(min(grid.Index(s.Readings[len(s.Readings)-1].Time)+1, grid.Index(time.Now())))
	words := []string{
		"--config", r.Out, "--network", settings.Name, "--from", from.UTC().Format(time.RFC3339), "--to", to.UTC().Format(time.RFC3339),
		"--measurement", s.Source.Measurement, "--tag", s.Source.Tag, "--field", s.Source.Field,
	}
	for _, tag := range slices.Sorted(maps.Keys(m.Where)) {
		words = append(words, "--where", tag+"="+m.Where[tag])
	}
	if s.Server.URL != result.InfluxDB.URL || s.Server.Bucket != result.InfluxDB.Bucket {
		words = append(words, "--influxdb", s.Server.URL, "--bucket", s.Server.Bucket)
	}
	if r.Add && m.tokenFile != "" {
		words = append(words, "--token-file", m.tokenFile)
	}
	if r.Add && m.tlsCA != "" {
		words = append(words, "--tls-ca", m.tlsCA)
	}
	return fmt.Sprintf("to fill the past: ekmcd backfill %s\n", shellWords(words))
}

var plainWord = regexp.MustCompile(`^[\w./:=@+,-]+$`)

// shellWords joins words so that a shell takes each as it is.
func shellWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
