package config

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"ekmcd/internal/input/payload"
	"ekmcd/internal/input/timetext"
)

// Load reads a configuration with its secrets and sensor lists, and contacts no server. A sensor list is
// part of the configuration: other keys are checked against it, and a reload applies it. A history is data,
// and is left to [Network.ReadHistory]. The error is [Problems], with everything that is wrong.
func Load(path string) (*Config, error) { return (&loader{file: path}).load() }

// Check is [Load], but also reports the problems and warnings of the history files.
func Check(path string) (*Config, error) { return (&loader{file: path, checkHistories: true}).load() }

type loader struct {
	checkHistories bool
	file           string
	text           []byte            // in place of the file's own, unless nil
	dir            string            // where relative paths start
	variables      map[string]string // for those that the process does not have
	problems       Problems
	warnings       Problems
	sections       []*section
}

func (l *loader) load() (*Config, error) {
	values, err := l.parseFile()
	if err != nil {
		return nil, Problems{{File: l.file, Cause: err.Error()}}
	}
	c := Defaults()
	c.File, c.StateDir = l.file, l.resolve(c.StateDir)
	l.read("", values, c.read)
	if len(l.problems) > 0 {
		return nil, append(l.warnings, l.problems...)
	}
	c.Warnings = append(l.warnings, c.Warnings...)
	return &c, nil
}

var mayHoldSecret = regexp.MustCompile(`(?i)token|password|@`)

func (l *loader) parseFile() (values map[string]any, err error) {
	l.dir, err = filepath.Abs(filepath.Dir(l.file))
	if err != nil {
		return nil, err
	}
	data := l.text
	if data == nil {
		data, err = os.ReadFile(l.file)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, cause.Err
	}
	err = toml.Unmarshal(data, &values)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		lines, n := strings.Split(string(data), "\n"), syntax.Position.Line
		if 1 <= n && n <= len(lines) && mayHoldSecret.MatchString(lines[n-1]) { // the parser would quote it
			syntax.Message = "not valid TOML; is the key repeated, or its value not in quotation marks?"
		}
		return nil, fmt.Errorf("line %d: %s", n, syntax.Message)
	}
	return values, err
}

// read has a function read a table, and refuses the keys that it leaves.
func (l *loader) read(prefix string, values map[string]any, read func(*section)) {
	s := &section{loader: l, keys: keys{prefix: prefix}, values: values}
	l.sections = append(l.sections, s)
	read(s)
	s.refuseUnknown()
}

const day = 24 * time.Hour

func (c *Config) read(s *section) {
	set(s, "state_dir", &c.StateDir, s.path)
	if info, err := os.Stat(c.StateDir); err == nil && !info.IsDir() {
		s.problem("state_dir", "%s is not a directory", c.StateDir)
	}
	s.duration("checkpoint_every", &c.CheckpointEvery, time.Millisecond, day)
	set(s, "log_level", &c.LogLevel, logLevel)
	s.table("http", c.HTTP.read)
	s.table("nats", c.NATS.read)
	s.table("influxdb", c.InfluxDB.read)
	c.readNetworks(s)
	c.linkUses(s)
	c.readCluster(s)
	for _, n := range c.Networks {
		if c.NATS.DeadLetter != "" && n.Receives(c.NATS.DeadLetter) {
			s.problem("nats.dead_letter", "network %s would read it, and refuse the same messages for ever", n.Settings.Name)
		}
		for _, other := range c.Networks {
			if other.Publish != "" && n.Receives(other.Publish) {
				s.problem("network["+other.Settings.Name+"].publish", "network %s would read the estimates as readings", n.Settings.Name)
			}
		}
	}
}

func (h *HTTP) read(s *section) { set(s, "listen", &h.Listen, optional(address)) }

var streamName = regexp.MustCompile(`^[^\s.*>/\\]+$`)

func (n *NATS) read(s *section) {
	s.each("servers", func(text string) error {
		server, err := ParseServer(text)
		n.Servers = append(n.Servers, server)
		return err
	})
	set(s, "listen", &n.Listen, address)
	s.text("stream", &n.Stream)
	if !streamName.MatchString(n.Stream) {
		s.problem("stream", `%q is empty, or holds a space or one of . * > / \`, n.Stream)
	}
	s.duration("max_age", &n.MaxAge, time.Second, 36500*day)
	s.integer("max_bytes", &n.MaxBytes, payload.MaxSize, math.MaxInt) // at least one message
	s.text("domain", &n.Domain)
	if n.Domain != "" && !streamName.MatchString(n.Domain) {
		s.problem("domain", `%q holds a space or one of . * > / \`, n.Domain)
	}
	s.needs("domain", "servers")

	s.boolean("mqtt", &n.MQTT)
	if n.MQTT && len(n.Servers) > 0 {
		s.problem("mqtt", "is for the embedded server; with servers, turn MQTT on there")
	}
	set(s, "mqtt_listen", &n.MQTTListen, address)
	s.needs("mqtt_listen", "mqtt")
	set(s, "dead_letter", &n.DeadLetter, literalSubject)

	s.text("username", &n.Username)
	s.secret("password", &n.Password)
	s.secret("token", &n.Token)
	s.readable("credentials", &n.Credentials)
	s.readable("nkey_seed", &n.NKeySeed)
	s.exclusive("token", "token_file", "username", "credentials", "nkey_seed")
	s.needs("password", "username")
	s.needs("password_file", "username")

	s.readable("tls_ca", &n.TLSCA)
	s.readable("tls_cert", &n.TLSCert)
	s.readable("tls_key", &n.TLSKey)
	s.needs("tls_cert", "tls_key")
	s.needs("tls_key", "tls_cert")
}

func (db *InfluxDB) read(s *section) {
	set(s, "url", &db.URL, ParseInfluxURL)
	s.secret("token", &db.Token)
	s.text("organization", &db.Organization)
	s.text("bucket", &db.Bucket)
	if db.Bucket == "" {
		s.problem("bucket", "is empty")
	}
	s.readable("tls_ca", &db.TLSCA)
	s.duration("timeout", &db.Timeout, time.Millisecond, time.Hour)
	set(s, "health_every", &db.HealthEvery, timetext.Interval)
}

func logLevel(text string) (level slog.Level, err error) {
	if level.UnmarshalText([]byte(text)) != nil {
		return 0, fmt.Errorf("%q is not debug, info, warn or error", text)
	}
	return level, nil
}

func address(text string) (string, error) {
	_, port, _ := net.SplitHostPort(text)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("must be a host and a port, such as 127.0.0.1:9470")
	}
	return text, nil
}
