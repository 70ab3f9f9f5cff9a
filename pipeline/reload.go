package pipeline

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
)

// serveReloads reloads whenever it is asked to, until the daemon is stopping.
func (d *daemon) serveReloads() {
	for {
		select {
		case <-d.running.Done():
			return
		case <-d.hooks.Reload:
		}
		d.admin.Notify(systemd.SdNotifyReloading)
		d.reload()
		if d.running.Err() == nil {
			d.admin.Notify(systemd.SdNotifyReady)
		}
	}
}

// reload reads the configuration again, and returns when every network has taken its part.
func (d *daemon) reload() {
	c, err := LoadConfig(d.config.File)
	if err != nil {
		d.log.Error("not reloaded; the old configuration stays in effect", "error", err)
		for _, n := range d.networks {
			n.Status.Raise(status.ReloadFailed, err.Error())
		}
		return
	}
	logWarnings(d.log, c.Warnings)
	networks, postponed := applicable(d.config, c)
	if len(postponed) > 0 {
		d.log.Warn("some changes need a restart", "keys", postponed)
	}
	refused := map[string]error{}
	for name, next := range networks {
		if d.checkReload != nil {
			refused[name] = d.checkReload(next)
		}
		if refused[name] == nil {
			refused[name] = d.checkReadable(next)
		}
	}
	var taking sync.WaitGroup
	for _, n := range d.networks {
		switch next, ok := networks[n.Name]; {
		case !ok:
			n.Status.Raise(status.ReloadFailed, "these changes need a restart: "+strings.Join(postponed, ", "))
		case refused[n.Name] != nil:
			n.Status.Raise(status.ReloadFailed, refused[n.Name].Error())
		default:
			taking.Go(func() { n.askReload(next) })
		}
	}
	taking.Wait()
}

// applicable returns what the running networks can take of a new configuration, by name, and the
// changed keys that have to wait for a restart.
func applicable(running, next *Config) (networks map[string]config.Network, postponed []string) {
	same := func(key string, a, b any) bool {
		equal := reflect.DeepEqual(a, b)
		if !equal {
			postponed = append(postponed, key)
		}
		return equal
	}
	same("state_dir", running.StateDir, next.StateDir)
	same("checkpoint_every", running.CheckpointEvery, next.CheckpointEvery)
	same("log_level", running.LogLevel, next.LogLevel)
	same("http", running.HTTP, next.HTTP)
	same("nats", running.NATS, next.NATS)
	same("cluster", running.Cluster, next.Cluster)
	same("influxdb", running.InfluxDB, next.InfluxDB)

	networks, added := map[string]config.Network{}, map[string]config.Network{}
	for _, n := range next.Networks {
		added[n.Settings.Name] = n
	}
	for _, old := range running.Networks {
		name, key := old.Settings.Name, "network["+old.Settings.Name+"]"
		n, kept := added[name]
		delete(added, name)
		if !kept {
			postponed = append(postponed, key)
			continue
		}
		// Other keys and their defaults depend on these, so if one has changed, nothing of the network is applied.
		sameStep := same(key+".step", old.Settings.Grid.Step, n.Settings.Grid.Step)
		sameOffset := same(key+".offset", old.Settings.Grid.Offset, n.Settings.Grid.Offset)
		sameZone := same(key+".local_steps", old.Settings.Grid.Zone().String(), n.Settings.Grid.Zone().String())
		canUse := usesOnlyRunning(running, n)
		if !canUse {
			postponed = append(postponed, key+".uses")
		}
		if same(key+".subjects", old.Subjects, n.Subjects) && sameStep && sameOffset && sameZone && canUse {
			networks[name] = n
		}
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		postponed = append(postponed, "network["+name+"]")
	}
	return networks, postponed
}

// askReload waits until the network's loop has dealt with a configuration. If none is running, the next will start with it.
func (n *network) askReload(c config.Network) {
	n.config.Store(&c) // first, since a run may begin at any moment
	ended := n.ended.Load()
	if ended == nil {
		n.Status.Clear(status.ReloadFailed)
		return
	}
	done := make(chan struct{})
	select {
	case n.reloads <- done:
		<-done
	case <-*ended:
		n.Status.Clear(status.ReloadFailed)
	}
}

// takeReload applies a configuration that is waiting, between two checkpoints of one place in the
// stream. A start applies the file at the last checkpoint, so the first checkpoint keeps a crash
// from applying the change at an earlier place, and the second keeps a crash from undoing it.
func (l *loop) takeReload(ctx context.Context) error {
	select {
	case done := <-l.network.reloads:
		defer close(done)
	default:
		return nil
	}
	if err := l.checkpoint(ctx); err != nil {
		return err
	}
	if l.checkpoints.changed {
		l.network.Log.Error("not reloaded, since no checkpoint can be saved; the old configuration stays in effect")
		l.network.Status.Raise(status.ReloadFailed, "no checkpoint can be saved")
		return nil
	}
	l.share = l.assignment.share(*l.network.config.Load())
	l.feeds, l.warnedOfZone = newFeeds(l.share.Network, l.feeds.save()), false
	l.network.Status.Clear(status.WrongZone)
	if err := l.driver.Reconfigure(ctx, l.share.Settings, l.share.Sensors); err != nil {
		return err
	}
	if err := l.loadNewlyUsed(ctx, l.driver); err != nil {
		return err
	}
	l.reader.SetSubjects(ctx, l.share.AllSubjects())
	l.reader.Narrow(ctx, l.share.filters)
	l.network.ForgetUnknown(l.network.listedIDs())
	l.network.Status.Clear(status.ReloadFailed)
	l.showSensors()
	l.network.Status.Expect(l.share.Settings.Lateness)
	if err := l.checkpoint(ctx); err != nil {
		return err
	}
	if err := l.applyExclusions(ctx); err != nil {
		return err
	}
	l.network.Log.Info("reloaded", "sensors", len(l.share.Sensors))
	return nil
}
