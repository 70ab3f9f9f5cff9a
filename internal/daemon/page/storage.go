package page

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sync/semaphore"

	"ekmcd/internal/config"
	"ekmcd/internal/stored"
)

// readTimeout is how long a view waits for storage. Then it is shown without its series.
const readTimeout = 10 * time.Second

// Storage reads points for one view at a time, so that however many pages are open, it keeps time for the daemon's writes.
type Storage struct {
	reader stored.Reader
	turn   *semaphore.Weighted
}

// NewStorage returns one that reads from a reader.
func NewStorage(reader stored.Reader) *Storage { return &Storage{reader, semaphore.NewWeighted(1)} }

// read returns a measurement's points from one step through another. An empty id stands for all the sensors.
func (s *Storage) read(ctx context.Context, c *config.Network, measurement, id string, first, last int64) (points []stored.Point, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.turn.Release(1)
	grid := c.Settings.Grid
	q := stored.Query{Measurement: measurement, From: grid.Start(first), To: grid.Start(last + 1), Step: grid.Step, NetworkSize: len(c.Sensors)}
	if id != "" {
		q.Sensors = []string{id}
	}
	for p, err := range s.reader.Points(ctx, q) {
		if errors.Is(err, fs.ErrNotExist) { // the file is made with its first point
			break
		} else if err != nil {
			return nil, err
		}
		points = append(points, p)
	}
	return points, nil
}
