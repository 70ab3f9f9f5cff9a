package place

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
)

// The number of cells along the longer side of a grid.
const (
	DefaultSize = 50
	MaxSize     = 200 // so a grid has at most 40,000 cells, which take one processor a few seconds
)

// SitePrefix comes before a column of the sensor list, in the name of the parameter that gives it for a place.
const SitePrefix = "site."

// maxNumber is beyond any real coordinate or attribute, and keeps the powers that kriging takes of one finite.
const maxNumber = 1e15

// The formats of an answer.
const (
	formatJSON    = "json"
	formatGeoJSON = "geojson"
	formatCSV     = "csv"
)

// A Query is a question whose places have been checked against a network.
type Query struct {
	Time time.Time // zero for the newest closed step

	site    sensor.Sensor // the place, or what the cells of a grid share
	unknown []string      // the attributes that were not given
	format  string
	grid    *grid   // nil for a single place
	nearest nearest // only for a single place
}

func (q Query) places() []sensor.Sensor {
	if q.grid == nil {
		return []sensor.Sensor{q.site}
	}
	return q.grid.cells(q.site)
}

// ParsePlace reads a question about one position. Its error is a [RefusalError].
func (n *Network) ParsePlace(values url.Values) (Query, error) {
	axes := n.axes()
	if n.geographic() && values.Has("x") || !n.geographic() && values.Has("lat") {
		return Query{}, malformedf("the sensors have their positions as %s and %s, so give those", axes[0], axes[1])
	}
	q, site, err := n.parse(values, []string{formatJSON, formatCSV}, axes[0], axes[1], SitePrefix+"road", SitePrefix+"along")
	if err != nil {
		return q, err
	}
	if !values.Has(axes[0]) || !values.Has(axes[1]) {
		return q, malformedf("give the position as %s and %s", axes[0], axes[1])
	}
	var errX, errY, errAlong error
	site.X, errX = number(axes[0], values.Get(axes[0]))
	site.Y, errY = number(axes[1], values.Get(axes[1]))
	site.Road, site.HasAlong = values.Get(SitePrefix+"road"), values.Has(SitePrefix+"along")
	if site.HasAlong {
		site.Along, errAlong = number(SitePrefix+"along", values.Get(SitePrefix+"along"))
	}
	if err := cmp.Or(errX, errY, errAlong); err != nil {
		return q, err
	}
	q.site = site
	q.nearest, err = n.checkPosition(site)
	return q, err
}

// ParseGrid reads a question about a grid. Its error is a [RefusalError].
func (n *Network) ParseGrid(values url.Values) (Query, error) {
	size, err := ParseSize(values.Get("size"))
	if err != nil {
		return Query{}, err
	}
	q, site, err := n.parse(values, []string{formatGeoJSON, formatCSV}, "size", "bbox")
	if err != nil {
		return q, err
	}
	area := n.extent()
	if values.Has("bbox") {
		area, err = n.parseBox(values.Get("bbox"))
		if err != nil {
			return q, err
		}
	}
	q.site, q.grid = site, newGrid(area, size)
	return q, nil
}

// ParseSize reads the size of a grid, which is DefaultSize if the text is empty. Its error is a [RefusalError].
func ParseSize(text string) (int, error) {
	size, err := strconv.Atoi(cmp.Or(text, strconv.Itoa(DefaultSize)))
	if err != nil || size < 1 || size > MaxSize {
		return 0, malformedf("size is %.40q, not a number of cells from 1 to %d; for a finer grid, ask for one bbox at a time", text, MaxSize)
	}
	return size, nil
}

// parse reads what all questions have, and returns a place with the attributes but no position yet.
// The first of the formats is the default, and own names the parameters that the caller reads.
func (n *Network) parse(values url.Values, formats []string, own ...string) (q Query, site sensor.Sensor, err error) {
	known := slices.Concat([]string{"network", "time", "format"}, own)
	for _, name := range n.Attributes {
		known = append(known, SitePrefix+name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, name) {
			return q, site, malformedf("%.40q is not known here; the parameters are %s", name, strings.Join(known, ", "))
		} else if len(values[name]) > 1 {
			return q, site, malformedf("%s is given more than once", name)
		}
	}
	q.format = cmp.Or(values.Get("format"), formats[0])
	if !slices.Contains(formats, q.format) {
		return q, site, malformedf("format is %.40q, not %s", q.format, strings.Join(formats, " or "))
	}
	attributes := make([]float64, len(n.Attributes))
	for i, name := range n.Attributes {
		if text := values.Get(SitePrefix + name); text == "" {
			attributes[i], q.unknown = math.NaN(), append(q.unknown, name)
		} else if attributes[i], err = number(SitePrefix+name, text); err != nil {
			return q, site, err
		}
	}
	if q.Time, err = n.parseTime(values.Get("time")); err != nil {
		return q, site, err
	}
	if n.width() == 0 {
		return q, site, unanswerablef("the sensors have no positions that differ, so nothing says how a value depends on the place; give each its position in the sensor list")
	}
	return q, sensor.Sensor{ID: "the place", Geographic: n.geographic(), Attributes: sensor.NewAttributes(attributes)}, nil
}

func number(name, text string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(math.Abs(v) <= maxNumber) {
		return 0, malformedf("%s is %.40q, not a number with a decimal point, up to %g", name, text, maxNumber)
	}
	return v, nil
}

// parseTime returns the zero time for an empty text.
func (n *Network) parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := timetext.Typed(text, cmp.Or(n.Zone, time.UTC))
	if err != nil {
		return t, malformedf("time is %v", err)
	}
	return t, nil
}

// parseBox reads the order of GeoJSON's bbox: west, south, east, north.
func (n *Network) parseBox(text string) (b box, err error) {
	parts := strings.Split(text, ",")
	if len(parts) != len(b.sides()) {
		return b, malformedf("bbox is %.80q, not west,south,east,north", text)
	}
	for i, side := range []*float64{&b.west, &b.south, &b.east, &b.north} {
		if *side, err = number("a side of bbox", parts[i]); err != nil {
			return b, err
		}
	}
	b.geographic = n.geographic()
	if b.geographic && b.west > 0 && b.east < 0 { // it crosses the 180th meridian
		b.east += fullCircle
	}
	if b.west >= b.east || b.south >= b.north {
		return b, malformedf("bbox is %.80q, which has no area; its order is west,south,east,north", text)
	}
	for _, x := range []float64{b.west, b.east} {
		for _, y := range []float64{b.south, b.north} {
			if _, err := n.checkPosition(sensor.Sensor{X: x, Y: y, Geographic: b.geographic}); err != nil {
				return b, fmt.Errorf("a corner of bbox: %w", err)
			}
		}
	}
	return b, nil
}
