package writer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"ekmcd/storage"
	"ekmcd/window"
)

// FileReadings are the [Readings] in a file that [storage.File] wrote.
// It reads the file once for each measurement, and keeps a bit for each measured point.
type FileReadings struct {
	Path string
	Grid window.Grid

	indexes map[string]*fileIndex // by measurement
}

type fileIndex struct {
	measured map[block]uint64 // a bit for each step of the block
	newest   time.Time
}

// A block is 64 steps of one sensor.
type block struct {
	sensor string
	number int64
}

func (f *FileReadings) locate(sensor string, t time.Time) (b block, bit uint64) {
	step := f.Grid.Index(t)
	return block{sensor, step >> 6}, 1 << (step & 63)
}

// MeasuredThrough reads the file anew, and returns the time of the newest measured point.
func (f *FileReadings) MeasuredThrough(ctx context.Context, measurements ...string) (through time.Time, err error) {
	f.indexes = nil
	for _, m := range measurements {
		index, err := f.index(ctx, m)
		if err != nil {
			return through, err
		}
		if index.newest.After(through) {
			through = index.newest
		}
	}
	return through, nil
}

// MeasuredAt returns a function that reports whether a measurement had a measured point in a point's place.
func (f *FileReadings) MeasuredAt(ctx context.Context, measurement string, _ []storage.Point) (func(storage.Point) bool, error) {
	index, err := f.index(ctx, measurement)
	return func(p storage.Point) bool {
		b, bit := f.locate(p.Sensor, p.Time)
		return index.measured[b]&bit != 0
	}, err
}

// TryReading calls read. A file refuses no query.
func (*FileReadings) TryReading(_ context.Context, read func() error) (refused bool, err error) {
	return false, read()
}

func (f *FileReadings) index(ctx context.Context, measurement string) (*fileIndex, error) {
	if f.indexes[measurement] == nil {
		index := &fileIndex{measured: map[block]uint64{}}
		if err := f.read(ctx, measurement, index); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if f.indexes == nil {
			f.indexes = map[string]*fileIndex{}
		}
		f.indexes[measurement] = index
	}
	return f.indexes[measurement], nil
}

func (f *FileReadings) read(ctx context.Context, measurement string, index *fileIndex) error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	lines := lineprotocol.NewDecoder(io.LimitReader(file, info.Size())) // other networks go on appending
	for lines.Next() && ctx.Err() == nil {
		p, ok := decodePoint(lines, measurement)
		if !ok || !f.Grid.Start(f.Grid.Index(p.Time)).Equal(p.Time) {
			continue
		}
		b, bit := f.locate(p.Sensor, p.Time)
		if p.Imputed { // the last line counts
			index.measured[b] &^= bit
			continue
		}
		index.measured[b] |= bit
		if p.Time.After(index.newest) {
			index.newest = p.Time
		}
	}
	return errors.Join(lines.Err(), ctx.Err())
}

// decodePoint returns the Sensor, Time and Imputed of the current line, unless it is of another measurement or was cut short.
func decodePoint(line *lineprotocol.Decoder, measurement string) (p storage.Point, ok bool) {
	if name, err := line.Measurement(); err != nil || string(name) != measurement {
		return p, false
	}
	_, sensor, err := line.NextTag()
	p.Sensor = string(sensor)
	for key := []byte{}; err == nil && key != nil; {
		var value []byte
		key, _, value, err = line.NextFieldBytes()
		p.Imputed = p.Imputed || string(key) == "imputed" && string(value) == "true"
	}
	if err != nil {
		return p, false
	}
	t, err := line.Time(lineprotocol.Nanosecond, time.Time{})
	p.Time = t.UTC()
	return p, err == nil && !t.IsZero()
}
