package pipeline

import (
	"ekmcd/internal/engine"
	"ekmcd/internal/place"
)

// publishPlaces gives the routes /estimate and /grid a snapshot of the engine, so that they never have to ask the loop.
func (l *loop) publishPlaces() {
	l.network.Places.Store(&place.Network{
		Name:       l.share.Settings.Name,
		Sensors:    l.network.config.Load().Sensors, // of all the shards
		Attributes: l.share.Table.Attributes,
		Zone:       l.share.Table.Zone,
		Shards:     []*engine.Places{l.driver.Places()},
	})
}
