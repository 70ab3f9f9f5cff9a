package place

import (
	"fmt"
	"math"
	"slices"

	"ekmcd/internal/angle"
	"ekmcd/internal/sensor"
)

const fullCircle = angle.Circle

func (n *Network) geographic() bool { return n.Sensors[0].Geographic }

// axes returns the names of a position's two numbers, the eastward one first.
func (n *Network) axes() [2]string {
	if n.geographic() {
		return [2]string{"lon", "lat"}
	}
	return [2]string{"x", "y"}
}

// width returns the diagonal, in metres, of the box in space around the sensors.
func (n *Network) width() float64 {
	low, high := n.Sensors[0].Position(), n.Sensors[0].Position()
	for i := range n.Sensors {
		for axis, v := range n.Sensors[i].Position() {
			low[axis], high[axis] = min(low[axis], v), max(high[axis], v)
		}
	}
	return low.Distance(high)
}

// A nearest is the sensor that is nearest to a place.
type nearest struct {
	ID     string  `json:"id"`
	Metres float64 `json:"metres"`
}

// checkPosition refuses a place that is further from every sensor than the network is wide.
// The intervals are calibrated on the distances between the sensors, and say nothing of such a place.
func (n *Network) checkPosition(place sensor.Sensor) (nearest, error) {
	axes := n.axes()
	where := fmt.Sprintf("%s %v, %s %v", axes[0], place.X, axes[1], place.Y)
	if place.Geographic && (math.Abs(place.Y) > 90 || place.X < -fullCircle/2 || place.X > fullCircle) {
		return nearest{}, malformedf("%s is not on the globe", where)
	}
	at, near := place.Position(), nearest{Metres: math.Inf(1)}
	for i := range n.Sensors {
		if metres := at.Distance(n.Sensors[i].Position()); metres < near.Metres {
			near = nearest{n.Sensors[i].ID, metres}
		}
	}
	if width := n.width(); near.Metres > width {
		b := n.extent().sides()
		return near, unanswerablef("%s is far outside the network: %s from the nearest sensor, and the network is %s across; its sensors are at %s %.8g to %.8g, %s %.8g to %.8g",
			where, distance(near.Metres), distance(width), axes[0], b[0], b[2], axes[1], b[1], b[3])
	}
	near.Metres = math.Round(near.Metres)
	return near, nil
}

func distance(metres float64) string {
	if metres < 1000 {
		return fmt.Sprintf("%.3g m", metres)
	}
	return fmt.Sprintf("%.1f km", metres/1000)
}

// A box is an area between two longitudes and two latitudes, or on a plane. Across the 180th meridian, east is above 180.
type box struct {
	west, south, east, north float64
	geographic               bool
}

// sides returns GeoJSON's bbox.
func (b box) sides() [4]float64 { return [4]float64{b.wrap(b.west), b.south, b.wrap(b.east), b.north} }

// wrap returns a longitude from −180 to 180, or an x as it is.
func (b box) wrap(x float64) float64 {
	if b.geographic && x > fullCircle/2 {
		return x - fullCircle
	}
	return x
}

// extent returns the smallest box around the sensors.
func (n *Network) extent() box {
	b := box{geographic: n.geographic()}
	xs, ys := make([]float64, len(n.Sensors)), make([]float64, len(n.Sensors))
	for i := range n.Sensors {
		xs[i], ys[i] = b.wrap(n.Sensors[i].X), n.Sensors[i].Y
	}
	slices.Sort(xs)
	b.west, b.south, b.east, b.north = xs[0], slices.Min(ys), xs[len(xs)-1], slices.Max(ys)
	// On the globe, the box leaves out the widest gap between the longitudes, wherever that is.
	for i := 1; b.geographic && i < len(xs); i++ {
		if xs[i-1]+fullCircle-xs[i] < b.east-b.west {
			b.west, b.east = xs[i], xs[i-1]+fullCircle
		}
	}
	return b
}

// A grid divides a box into cells that are about square on the ground.
type grid struct {
	box
	columns, rows int
}

// newGrid gives the box's longer side size cells.
func newGrid(b box, size int) *grid {
	width, height := b.east-b.west, b.north-b.south
	if b.geographic {
		_, cos := angle.Vector((b.south + b.north) / 2)
		width *= cos
	}
	count := func(length float64) int { return max(int(math.Round(float64(size)*length/max(width, height))), 1) }
	return &grid{b, count(width), count(height)}
}

// cells returns a copy of a site at the middle of each cell, row by row from the north-west, as in an image.
func (g *grid) cells(site sensor.Sensor) []sensor.Sensor {
	cells := make([]sensor.Sensor, 0, g.columns*g.rows)
	for row := range g.rows {
		site.Y = g.round(g.north - (float64(row)+0.5)*(g.north-g.south)/float64(g.rows))
		for column := range g.columns {
			site.X = g.round(g.wrap(g.west + (float64(column)+0.5)*(g.east-g.west)/float64(g.columns)))
			cells = append(cells, site)
		}
	}
	return cells
}

// round keeps a coordinate to about a millimetre, so that it is short to write.
func (g *grid) round(v float64) float64 {
	parts := 1e3 // of a metre
	if g.geographic {
		parts = 1e8 // of a degree
	}
	return math.Round(v*parts) / parts
}
