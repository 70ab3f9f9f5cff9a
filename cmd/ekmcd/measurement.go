package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/internal/command/backfill"
	"ekmcd/internal/command/console"
	"ekmcd/internal/command/measurement"
	"ekmcd/internal/config"
	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
	"ekmcd/storage"
)

// tokenVariable is the one that InfluxDB's own tools read. No flag takes a token, since other users can see a command line.
const tokenVariable = "INFLUX_TOKEN" //nolint:gosec // It is a name.

// measurementFlags name a user's own measurement in InfluxDB.
type measurementFlags struct {
	measurement.Names
	url, bucket, organization, tokenFile, tlsCA string
	from, to                                    string
}

func (m *measurementFlags) add(f *pflag.FlagSet) {
	f.StringVar(&m.Measurement, "measurement", "", "the `name` of your own measurement of readings in InfluxDB")
	f.StringVar(&m.Tag, "tag", "", "its `tag` that holds the sensor's id (default: sensor, another usual name, or the only one)")
	f.StringVar(&m.Field, "field", "", "its `field` that holds the reading (default: value, or the only one)")
	f.StringVar(&m.url, "influxdb", "", "the `URL` of its server (default: the configuration's)")
	f.StringVar(&m.bucket, "bucket", "", "the `name` of its bucket, or database/policy (default: the configuration's, else sensors)")
	f.StringVar(&m.tokenFile, "token-file", "", "the `file` that holds the token, or user:password (default: the configuration's token for its own server, else $"+tokenVariable+")")
	f.StringVar(&m.tlsCA, "tls-ca", "", "the `file` of the authorities that the server's certificate is checked against")
}

func (m *measurementFlags) addRange(f *pflag.FlagSet) {
	f.StringVar(&m.from, "from", "", fmt.Sprintf("the first `time` to read: 2025-01-31, or RFC 3339 (default: that of the newest %d readings)", measurement.DefaultReadings))
	f.StringVar(&m.to, "to", "", "the `time` before which to stop reading (default: now)")
}

// wanted reports whether the readings are to come from a measurement. Without its name, opening it lists those that exist.
func (m *measurementFlags) wanted() bool { return m.Measurement+m.url+m.bucket != "" }

// checkUnused refuses the flags that describe a measurement, if none is to be read.
func (m *measurementFlags) checkUnused(cmd *cobra.Command, more ...string) error {
	for _, name := range append([]string{"tag", "field", "token-file", "tls-ca"}, more...) {
		if !m.wanted() && cmd.Flags().Changed(name) {
			return usagef("--%s needs --measurement", name)
		}
	}
	return nil
}

// server returns a configured server, changed by the flags. Its token is never sent to another server.
func (m *measurementFlags) server(configured config.InfluxDB) (config.InfluxDB, error) {
	if _, err := config.ParseInfluxURL(m.url); err != nil {
		return configured, usagef("--influxdb %s", strings.Replace(err.Error(), "set token", "set "+tokenVariable, 1))
	}
	db := configured
	if m.url != "" && strings.TrimSuffix(m.url, "/") != strings.TrimSuffix(configured.URL, "/") {
		db.URL, db.Token, db.TLSCA = m.url, config.NewSecret(strings.TrimSpace(os.Getenv(tokenVariable))), ""
	}
	if db.URL == "" {
		return db, usagef("give the server with --influxdb, like http://localhost:8086")
	}
	db.Bucket, db.Organization, db.TLSCA = cmp.Or(m.bucket, db.Bucket), cmp.Or(m.organization, db.Organization), cmp.Or(m.tlsCA, db.TLSCA)
	if m.tokenFile == "" {
		return db, nil
	}
	text, err := os.ReadFile(m.tokenFile)
	if cause, ok := errors.AsType[*fs.PathError](err); ok { // without the path, since a token is easily given in its place
		return db, fmt.Errorf("--token-file must be the path of a file: %w", cause.Err)
	}
	db.Token = config.NewSecret(strings.TrimSpace(string(text)))
	if db.Token.Reveal() == "" {
		return db, fmt.Errorf("--token-file %s is empty", m.tokenFile)
	}
	return db, nil
}

// open checks the names against the server. The caller closes the source's DB.
func (m *measurementFlags) open(cmd *cobra.Command, server config.InfluxDB) (*measurement.Source, error) {
	db, err := server.Open()
	if err != nil {
		return nil, err
	}
	source, err := measurement.Open(cmd.Context(), db, server.Bucket, m.Names)
	if err == nil {
		return source, nil
	}
	db.Close()
	if failure, ok := errors.AsType[*storage.UnavailableError](err); ok && failure.Status == http.StatusUnauthorized {
		err = fmt.Errorf("%w; put the token in %s or in --token-file, as user:password for InfluxDB 1", err, tokenVariable)
	}
	return nil, err
}

// fetch reads the measurement. If the step is 0 and the readings' times give none, it sets one.
func (m *measurementFlags) fetch(cmd *cobra.Command, source *measurement.Source, o table.Options, step *time.Duration) (data measurement.Data, err error) {
	r := measurement.Request{Table: o}
	r.From, r.To, err = backfill.ParseOpenRange(m.from, m.to, o.Zone, time.Now())
	if err != nil {
		return data, usageError{err}
	}
	data, err = source.Fetch(cmd.Context(), r, cmd.ErrOrStderr())
	if err != nil || *step != 0 {
		return data, err
	}
	*step = data.Step(o)
	if *step != 0 {
		console.Linef(cmd.ErrOrStderr(), "the sensors do not report at the same times, so the readings are grouped into steps of %s; --step sets another", timetext.FormatDuration(*step))
	}
	return data, nil
}

// checkFileFlags refuses the flags that describe a file of readings, or a sensor list where there is none.
func checkFileFlags(cmd *cobra.Command, hasList bool) error {
	for _, name := range []string{
		"readings", "time-format", "zone-column", "repair-times", "accept-flags", "flag-column", "below-limit", "unit",
		"time-column", "sensor-column", "value-column", "quantity", "quantity-column", "ignore-columns",
	} {
		if cmd.Flags().Changed(name) {
			return usagef("--%s is for a file of readings; a measurement takes --tag, --field and --where", name)
		}
	}
	for _, name := range []string{"id-column", "x-column", "y-column", "attributes"} {
		if !hasList && cmd.Flags().Changed(name) {
			return usagef("--%s needs a sensor list; give one with --sensors", name)
		}
	}
	return nil
}
