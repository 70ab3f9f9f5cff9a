package config

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"ekmcd/internal/sensor"
)

const (
	// MaxShards is how many a network may be cut into.
	MaxShards = 1024
	// DefaultHalo is enough for the neighbours that screening chooses from.
	DefaultHalo = 40
)

// A Cluster says how daemons with one configuration share its networks.
type Cluster struct {
	Name     string // that its buckets' names begin with
	Shards   int    // of each network
	Halo     int    // how many of each sensor's nearest a shard reads, its own or not
	Lease    time.Duration
	Replicas int // 0: three if NATS is clustered, and otherwise one
}

var bucketName = regexp.MustCompile(`^[\w-]{1,64}$`)

// readCluster leaves Cluster nil unless the file has that section.
func (c *Config) readCluster(s *section) {
	cluster := Cluster{Name: "ekmcd", Shards: 1, Halo: DefaultHalo, Lease: 15 * time.Second}
	s.table("cluster", func(s *section) {
		s.text("name", &cluster.Name)
		if !bucketName.MatchString(cluster.Name) {
			s.problem("name", "%q must be up to 64 letters, digits, _ and -", cluster.Name)
		}
		s.integer("shards", &cluster.Shards, 1, MaxShards)
		s.integer("halo", &cluster.Halo, 1, sensor.MaxCount)
		s.duration("lease", &cluster.Lease, time.Second, time.Hour)
		s.integer("replicas", &cluster.Replicas, 0, 5)
	})
	if !s.has("cluster") {
		return
	}
	c.Cluster = &cluster
	if len(c.NATS.Servers) == 0 {
		s.problem("cluster", "needs nats.servers, since the daemons cannot share an embedded server")
	}
	if c.InfluxDB.URL == "" {
		s.problem("cluster", "needs influxdb.url, since the daemons cannot share a file")
	}
	for _, n := range c.Networks {
		if len(n.Sensors) > 0 && len(n.Sensors) < cluster.Shards {
			s.problem("cluster.shards", "is %d, but network %s has only %d sensors", cluster.Shards, n.Settings.Name, len(n.Sensors))
		}
		if !n.Settings.Rewrite {
			c.Warnings = append(c.Warnings, Problem{s.file, "network[" + n.Settings.Name + "].rewrite",
				"is false, but a shard that is taken over writes the points since its last checkpoint again, with the same values"})
		}
	}
}

// SubjectsOf returns, for each of the sensors, the filters that match just its messages.
// It returns nil unless the subjects name the sensor at a known place.
func (n *Network) SubjectsOf(sensors []sensor.Sensor) (filters [][]string) {
	place := n.Decoder.SensorToken()
	if place == 0 || place < 0 && slices.ContainsFunc(n.Subjects, func(s string) bool { return strings.HasSuffix(s, ">") }) {
		return nil
	}
	for _, s := range sensors {
		token, own := strings.ReplaceAll(s.ID, ".", "//"), []string(nil)
		if strings.Contains(s.ID, "//") || token == "*" || token == ">" || !server.IsValidSubject(token) {
			continue // no subject can name it
		}
		for _, pattern := range n.Subjects {
			own = append(own, narrow(strings.Split(pattern, "."), place, token)...)
		}
		filters = append(filters, own)
	}
	return filters
}

// narrow returns the filters for those of a pattern's subjects that have a token at a place.
func narrow(pattern []string, place int, token string) []string {
	at, last := place-1, len(pattern)-1
	if place < 0 {
		at = len(pattern) + place
	}
	switch {
	case pattern[last] == ">" && at >= last:
		filter := strings.Join(slices.Concat(pattern[:last], slices.Repeat([]string{"*"}, at-last), []string{token}), ".")
		return []string{filter, filter + ".>"}
	case at < 0 || at > last || pattern[at] != "*" && pattern[at] != token:
		return nil
	}
	pattern[at] = token
	return []string{strings.Join(pattern, ".")}
}
