// Package config reads and checks the daemon's TOML configuration.
// The config.toml at the root of the repository is the reference for its keys.
package config

import (
	"log/slog"
	"strings"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
)

// A Config is a checked configuration, with its defaults filled in and its paths absolute.
type Config struct {
	File string // that it was read from

	StateDir        string
	CheckpointEvery time.Duration
	LogLevel        slog.Level

	HTTP     HTTP
	NATS     NATS
	InfluxDB InfluxDB
	Cluster  *Cluster // nil for a daemon that runs alone
	Networks []Network

	Warnings    Problems // what may be wrong, but does not stop the daemon
	Suggestions Problems // keys that the files call for; only Check looks for them
}

// HTTP says where metrics and health are served.
type HTTP struct {
	Listen string // empty: nowhere
}

// NATS says where readings come from.
type NATS struct {
	Servers  []URL         // none: an embedded server
	Listen   string        // the embedded server's address
	Stream   string        // the stream to create, unless one already holds the subjects
	MaxAge   time.Duration // how long that stream keeps a message
	MaxBytes int           // how large that stream may grow; 0 is not set
	Domain   string        // of JetStream, or empty for the connected server's own

	MQTT       bool   // the embedded server takes MQTT clients too
	MQTTListen string // at this address
	DeadLetter string // the subject for refused messages, or empty

	Username        string
	Password, Token Secret
	Credentials     string // a path
	NKeySeed        string // a path

	TLSCA, TLSCert, TLSKey string // paths
}

// InfluxDB says where points go.
type InfluxDB struct {
	URL          string // empty: a line-protocol file in the state directory
	Token        Secret
	Organization string
	Bucket       string
	TLSCA        string // a path
	Timeout      time.Duration

	HealthEvery time.Duration // between records for the dashboards; 0 is never
}

// A Network is one quantity on one time step.
type Network struct {
	Settings engine.Settings
	Subjects []string
	Sensors  []sensor.Sensor
	Decoder  *payload.Decoder
	Used     []Used // as in Settings.Uses

	SensorsFile    string        // the path of the sensor list
	ExclusionsFile string        // or empty
	History        string        // the path of a table of readings to train on first, or empty
	MoreHistory    []string      // the other files of that table, if it has several
	Table          table.Options // how the sensor list and the history are read

	Publish string // the subject for its estimates, or empty

	file string // that has its keys, for messages
	keys
}

// Defaults returns the configuration of a file that sets nothing, and so has no network yet.
func Defaults() Config {
	return Config{
		StateDir:        "state",
		CheckpointEvery: 10 * time.Second,
		LogLevel:        slog.LevelInfo,
		HTTP:            HTTP{Listen: "127.0.0.1:9470"},
		NATS:            NATS{Listen: "127.0.0.1:4222", MQTTListen: "127.0.0.1:1883", Stream: "EKMCD", MaxAge: 7 * 24 * time.Hour},
		InfluxDB:        InfluxDB{Bucket: "sensors", Timeout: 30 * time.Second, HealthEvery: time.Minute},
	}
}

// A Problem is one thing wrong with a configuration.
type Problem struct {
	File  string
	Key   string // empty if the file as a whole is at fault
	Cause string
}

func (p Problem) String() string {
	if p.Key == "" {
		return p.File + ": " + p.Cause
	}
	return p.File + ": " + p.Key + ": " + p.Cause
}

// Problems is everything wrong with a configuration. It prints one to a line.
type Problems []Problem //nolint:errname // it holds warnings too

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}
