package pipeline

import (
	"context"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"ekmcd/internal/input/config"
)

// A reload asks a network to take on a configuration.
type reload struct {
	config.Network
	done chan struct{}
}

func logDoubts(c *config.Config, log *slog.Logger) {
	for _, warning := range c.Warnings {
		log.Warn("a doubt about the configuration", "doubt", warning)
	}
}

// serveReloads reloads whenever it is asked to, until the daemon is stopping.
func (d *daemon) serveReloads() {
	for {
		select {
		case <-d.stopping:
			return
		case <-d.hooks.Reload:
		}
		d.notify(systemd.SdNotifyReloading)
		if d.reload(); !d.isStopping() {
			d.notify(systemd.SdNotifyReady)
		}
	}
}

// reload reads the configuration again, and returns when every network has taken its part.
func (d *daemon) reload() {
	c, err := config.Load(d.config.File)
	if err != nil {
		d.log.Error("not reloaded; the old configuration stays in effect", "error", err)
		return
	}
	logDoubts(c, d.log)
	networks, postponed := applicable(d.config, c)
	if len(postponed) > 0 {
		d.log.Warn("some changes need a restart", "keys", postponed)
	}
	d.refuseStrays(networks)
	var taking sync.WaitGroup
	for _, n := range d.networks {
		if next, ok := networks[n.name]; ok {
			taking.Go(func() { n.askReload(next) })
		}
	}
	taking.Wait()
}

// applicable returns what the running networks can take of a new configuration, by name, and the
// changed keys that have to wait for a restart.
func applicable(running, next *config.Config) (networks map[string]config.Network, postponed []string) {
	differ := func(key string, a, b any) bool {
		same := reflect.DeepEqual(a, b)
		if !same {
			postponed = append(postponed, key)
		}
		return !same
	}
	differ("state_dir", running.StateDir, next.StateDir)
	differ("checkpoint_every", running.CheckpointEvery, next.CheckpointEvery)
	differ("log_level", running.LogLevel, next.LogLevel)
	differ("http", running.HTTP, next.HTTP)
	differ("nats", running.NATS, next.NATS)
	differ("cluster", running.Cluster, next.Cluster)
	differ("influxdb", running.InfluxDB, next.InfluxDB)

	networks = map[string]config.Network{}
	added := map[string]config.Network{}
	for _, n := range next.Networks {
		added[n.Settings.Name] = n
	}
	for _, old := range running.Networks {
		name := old.Settings.Name
		n, kept := added[name]
		delete(added, name)
		if !kept {
			postponed = append(postponed, "network["+name+"]")
			continue
		}
		// Other keys and their defaults depend on these, so nothing of such a network is applied.
		key := "network[" + name + "]."
		changed := []bool{
			differ(key+"step", old.Settings.Grid.Step, n.Settings.Grid.Step),
			differ(key+"offset", old.Settings.Grid.Offset, n.Settings.Grid.Offset),
			differ(key+"subjects", old.Subjects, n.Subjects),
		}
		if !slices.Contains(changed, true) {
			networks[name] = n
		}
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		postponed = append(postponed, "network["+name+"]")
	}
	return networks, postponed
}

// refuseStrays drops the networks in which a sensor would move to another shard. The first shard answers for all.
func (d *daemon) refuseStrays(networks map[string]config.Network) {
	for _, n := range d.networks {
		if n.shard == nil || n.shard.Index > 0 {
			continue
		}
		if strays := n.shard.strays(networks[n.name].Sensors); len(strays) > 0 {
			d.log.Error("not reloaded, since sensors would move to another shard; stop every daemon, delete the cluster's buckets, and start again",
				"network", n.name, "sensors", strays)
			delete(networks, n.name)
		}
	}
}

// askReload waits until the network's goroutine has dealt with a configuration.
func (n *network) askReload(c config.Network) {
	r := reload{c, make(chan struct{})}
	var ended <-chan struct{}
	if s := n.shard; s != nil {
		s.whole.Store(&c) // first, since a tenure may begin at any moment
		tenure := s.ended.Load()
		if tenure == nil {
			return
		}
		ended = *tenure
	}
	select {
	case n.reloads <- r:
		<-r.done
	case <-ended:
	case <-n.daemon.stopping:
	}
}

// takeReload applies a configuration that is waiting, between two checkpoints of one place in the
// stream. A start applies the file at the last checkpoint, so the first keeps a crash from applying
// the change at an earlier place, and the second from undoing it.
func (n *network) takeReload(ctx context.Context) error {
	var r reload
	select {
	case r = <-n.reloads:
		defer close(r.done)
	default:
		return nil
	}
	if err := n.checkpoint(ctx); err != nil {
		return err
	}
	if n.changed {
		n.log.Error("not reloaded, since no checkpoint can be saved; the old configuration stays in effect")
		return nil
	}
	n.configure(r.Network)
	if err := n.driver.Reconfigure(ctx, n.Settings, n.Sensors); err != nil {
		return err
	}
	if filters := n.filters(); filters != nil || n.reader.Narrowed() {
		n.reader.Close(ctx)
		n.reader.Narrow(filters)
	}
	clear(n.logged.unknown)
	n.metrics.unknown.Reset()
	if err := n.checkpoint(ctx); err != nil {
		return err
	}
	n.log.Info("reloaded", "sensors", len(n.Sensors))
	return nil
}
