package stored

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"ekmcd/internal/stats"
)

// maxLevels is more levels than a network can have. It bounds what a field's name can allocate.
const maxLevels = 1000

// A page collects the points of a query's sensors from lines. As in InfluxDB, a later line for the same sensor and
// time replaces the fields that it has, and keeps the others.
type page struct {
	measurement string
	wanted      func(id []byte) bool
	points      []Point // a number that no line has set is NaN
	places      map[pointKey]int
}

type pointKey struct {
	sensor string
	nanos  int64
}

func newPage(q Query) *page {
	return &page{measurement: q.Measurement, wanted: q.wanted(), places: map[pointKey]int{}}
}

// sensorOf reads a line's measurement and tags. It returns no id if the line is not of a wanted sensor.
func (g *page) sensorOf(line *lineprotocol.Decoder) (id string, err error) {
	name, err := line.Measurement()
	if err != nil || string(name) != g.measurement {
		return "", err
	}
	for {
		key, value, err := line.NextTag()
		if err != nil || key == nil {
			return id, err
		}
		if string(key) == "sensor" && g.wanted(value) {
			id = unique.Make(string(value)).Value()
		}
	}
}

// add takes one line, whose time is known.
func (g *page) add(text []byte, nanos int64) error {
	line := lineprotocol.NewDecoderWithBytes(text)
	line.Next()
	id, err := g.sensorOf(line)
	if id == "" || err != nil {
		return err
	}
	place, known := g.places[pointKey{id, nanos}]
	if !known {
		unset := math.NaN()
		place = len(g.points)
		g.places[pointKey{id, nanos}] = place
		g.points = append(g.points, Point{
			Sensor: id, Time: time.Unix(0, nanos).UTC(),
			Value: unset, Lower: unset, Upper: unset, Expected: unset, EstimatedShare: unset, Count: NoCount,
		})
	}
	for {
		key, value, err := line.NextField()
		if err != nil {
			return err
		}
		if key == nil {
			_, err = line.Time(lineprotocol.Nanosecond, time.Time{}) // it fails if two lines have run together
			return err
		}
		err = g.points[place].set(string(key), value)
		if err != nil {
			return fmt.Errorf("the field %s of sensor %q is %v, %w", key, id, value, err)
		}
	}
}

// take returns the points that have a value, by time and sensor, and empties the page. They are valid until the next add.
func (g *page) take() []Point {
	points := slices.DeleteFunc(g.points, func(p Point) bool { return math.IsNaN(p.Value) })
	for i := range points {
		p := &points[i]
		for _, field := range []*float64{&p.Lower, &p.Upper, &p.Expected} {
			if math.IsNaN(*field) {
				*field = p.Value
			}
		}
		if math.IsNaN(p.EstimatedShare) {
			p.EstimatedShare = stats.Indicator(p.Imputed)
		}
	}
	slices.SortFunc(points, func(p, q Point) int { return cmp.Or(p.Time.Compare(q.Time), cmp.Compare(p.Sensor, q.Sensor)) })
	g.points = points[:0]
	clear(g.places)
	return points
}

// set sets a field, unless it is none of ekmcd's.
func (p *Point) set(field string, value lineprotocol.Value) (err error) {
	switch field {
	case "value":
		p.Value, err = number(value)
	case "lower":
		p.Lower, err = number(value)
	case "upper":
		p.Upper, err = number(value)
	case "expected":
		p.Expected, err = number(value)
	case "estimated_share":
		p.EstimatedShare, err = number(value)
	case "count":
		var count float64
		count, err = number(value)
		p.Count = int(count)
	case "imputed":
		p.Imputed, err = boolean(value)
	case "suspect":
		p.Suspect, err = boolean(value)
	case "excluded":
		p.Excluded, err = boolean(value)
	case "method":
		if value.Kind() != lineprotocol.String {
			return errors.New("not a string")
		}
		p.Method = unique.Make(value.StringV()).Value()
	default:
		digits, isLevel := strings.CutPrefix(field, "level_p")
		level, _ := strconv.Atoi(digits)
		if isLevel && 1 <= level && level <= maxLevels {
			p.Levels = append(p.Levels, make([]float64, max(level-len(p.Levels), 0))...)
			p.Levels[level-1], err = number(value)
		}
	}
	return err
}

func number(value lineprotocol.Value) (float64, error) {
	switch value.Kind() {
	case lineprotocol.Float:
		return value.FloatV(), nil
	case lineprotocol.Int:
		return float64(value.IntV()), nil
	default:
		return 0, errors.New("not a number")
	}
}

func boolean(value lineprotocol.Value) (bool, error) {
	if value.Kind() != lineprotocol.Bool {
		return false, errors.New("not true or false")
	}
	return value.BoolV(), nil
}

// timeOf returns the time at the end of a line, without reading the rest of it.
func timeOf(line []byte) (nanos int64, ok bool) {
	nanos, err := strconv.ParseInt(string(line[bytes.LastIndexByte(line, ' ')+1:]), 10, 64)
	return nanos, err == nil
}
