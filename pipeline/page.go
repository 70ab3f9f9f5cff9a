package pipeline

import (
	"net/http"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/page"
)

// page returns the status page. It reads what the loops have published, and storage.
func (d *daemon) page() http.Handler {
	return page.Daemon{Report: d.admin.Report, Networks: d.loadedNetworks, Shards: d.servedShards, Storage: page.NewStorage(d.storedPoints()), Log: d.log}.Handler()
}

// loadedNetworks returns each network's configuration as last loaded. The shards of a network follow each other, and share it.
func (d *daemon) loadedNetworks() (all []*config.Network) {
	for i, n := range d.networks {
		if i == 0 || n.Name != d.networks[i-1].Name {
			all = append(all, n.config.Load())
		}
	}
	return all
}

func (d *daemon) servedShards(name string) (shards []page.Shard) {
	for _, n := range d.networks {
		if n.Name == name && !n.Standby.Load() {
			shards = append(shards, page.Shard{Tracker: n.Status, Neighbours: n.Neighbours})
		}
	}
	return shards
}
