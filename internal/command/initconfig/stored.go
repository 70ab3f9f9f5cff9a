package initconfig

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ekmcd/internal/command/measurement"
	"ekmcd/internal/config"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
)

// Stored is a user's measurement, to start from in place of files of readings.
type Stored struct {
	measurement.Data
	Source *measurement.Source
	Server config.InfluxDB
	// The configuration says where the token is, in a file or else in a variable, and never holds it.
	TokenFile, TokenVariable string
}

// writeFromStored saves the readings beside the configuration, as its history, and the sensors too if they have no list.
// It leaves no file behind if it fails.
func (r Request) writeFromStored() (result Result, err error) {
	r.Name, err = r.Stored.networkName(r.Name)
	if err != nil {
		return result, err
	}
	r.Table.Sensors, r.Table.Where = r.Stored.Sensors, nil
	r.Keys = slices.DeleteFunc(slices.Clone(r.Keys), func(k Key) bool {
		return k.Name == table.WhereFlag || r.Sensors == "" && (k.Name == "lat_column" || k.Name == "lon_column")
	})

	var created []string
	defer func() {
		result.Files = created
		if err != nil {
			for _, path := range created {
				_ = os.Remove(path) // the first error is the one to report
			}
		}
	}()
	create := func(suffix string, data []byte) (string, error) {
		path := filepath.Join(filepath.Dir(r.Out), freeName(r.Name, nil)+suffix)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("%s exists; remove it, or choose another --name", path)
		} else if err != nil {
			return "", err
		}
		created = append(created, path)
		_, err = file.Write(data)
		return path, errors.Join(err, file.Close())
	}
	if r.Sensors == "" {
		r.Table.LatColumn, r.Table.LonColumn = "", ""
		list, extension, err := table.FormatSensors(r.Stored.Sensors, r.Table)
		if err == nil {
			r.Sensors, err = create("-sensors"+extension, list)
		}
		if err != nil {
			return result, err
		}
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(table.FormatReadings(r.Stored.Readings, r.Table)) // a buffer does not fail
	_ = packer.Close()
	history, err := create("-history.csv"+table.GzipExtension, packed.Bytes())
	if err != nil {
		return result, err
	}
	r.Readings = table.Paths{history}
	result, err = r.write()
	if err != nil { // if the readings are at fault, a message about the file would name lines that the user never sees
		_, cause := table.FromReadings(r.Stored.Source.String(), r.Stored.Readings, r.Table)
		err = cmp.Or(cause, err)
	}
	return result, err
}

// networkName returns the given name or else one after the field, such that the network writes into no measurement that exists.
func (s *Stored) networkName(given string) (string, error) {
	taken := func(name string) bool {
		return slices.Contains(s.Source.Measurements, name) || slices.Contains(s.Source.Measurements, name+engine.AsideSuffix)
	}
	base := freeName(s.Source.Field, nil)
	if base == "value" {
		base = freeName(s.Source.Measurement, nil)
	}
	base = fmt.Sprintf("%.48s", base) // which leaves room for the ending
	free := base
	if taken(free) || strings.HasSuffix(free, engine.AsideSuffix) {
		free = base + "_filled"
	}
	for i := 2; taken(free); i++ {
		free = fmt.Sprintf("%s_filled_%d", base, i)
	}
	if taken(given) {
		return "", fmt.Errorf("a network named %s would write into a measurement that the bucket has already; so that it stays as it is, choose another --name, such as %s", given, free)
	}
	return cmp.Or(given, free), nil
}

// influxSection returns the section that sends the points to the measurement's own bucket.
func (r Request) influxSection() (string, error) {
	s := r.Stored
	keys := []Key{key("url", s.Server.URL)}
	if s.Server.Organization != "" {
		keys = append(keys, key("organization", s.Server.Organization))
	}
	keys = append(keys, key("bucket", s.Server.Bucket))
	if s.Server.TLSCA != "" {
		keys = append(keys, key("tls_ca", r.relative(s.Server.TLSCA)))
	}
	if s.TokenFile != "" {
		keys = append(keys, key("token_file", r.relative(s.TokenFile)))
	}
	text := []byte("# Points go to a measurement with the network's name. The token must be able to read and write.\n[influxdb]\n")
	for _, k := range keys {
		line, err := k.line()
		if err != nil {
			return "", err
		}
		text = append(text, line...)
	}
	if s.TokenFile == "" && s.Server.Token.Reveal() != "" {
		text = fmt.Appendf(text, "token = \"${%s}\"\n", s.TokenVariable)
	}
	return string(text), nil
}
