package series

import (
	"math"
	"sort"

	"ekmcd/internal/stats"
)

// A panel can also have series of the network's other quantities. Each is named by a number, in place of a sensor's,
// that is beyond any sensor's and holds an [Other]. Models save these numbers, so the packing must not change.
const (
	siteBits     = 24
	viewBits     = 4
	nearestSites = 6 // that a Nearby series is the mean of: enough to average out each one's own noise
)

// A View says what is taken of another quantity.
type View int

// The views. Sine and Cosine are for a direction, and combine with either of the first two.
const (
	AtSite View = 0 // its value at the target's site
	Nearby View = 1 // its mean at the sites of the panel's first inputs
	Sine   View = 2
	Cosine View = 4
)

// An Other is a series of another quantity.
type Other struct {
	Quantity int // its index in [History.Others]
	View     View
	Site     int // the target's
}

// Number returns what stands for the series among a panel's sensors.
func (o Other) Number() int { return ((o.Quantity+1)<<viewBits|int(o.View))<<siteBits | o.Site }

// AsOther returns the series that a number stands for, or false if it is a sensor's.
func AsOther(number int) (Other, bool) {
	head := number >> siteBits
	return Other{head>>viewBits - 1, View(head & (1<<viewBits - 1)), number & (1<<siteBits - 1)}, head > 0
}

// OwnQuantity returns how many of a panel's sensors are of the network's own quantity. They come first.
func OwnQuantity(sensors []int) int {
	return sort.Search(len(sensors), func(j int) bool { return sensors[j]>>siteBits > 0 })
}

// addOthers fills in the columns of p that are other quantities'.
func (h History) addOthers(p Panel) {
	own := OwnQuantity(p.Sensors)
	for j := own; j < len(p.Sensors); j++ {
		o, _ := AsOther(p.Sensors[j])
		if o.Quantity >= len(h.Others) {
			continue
		}
		sites := []int{o.Site}
		if o.View&Nearby != 0 {
			sites = p.Sensors[min(1, own):min(1+nearestSites, own)]
		}
		from := History{Steps: h.Others[o.Quantity].Steps, Rows: h.Others[o.Quantity].Rows}.Panel(sites, p.Steps)
		for t := range p.Steps {
			var mean stats.Mean
			for _, v := range from.Row(t) {
				if v := o.View.of(float64(v)); stats.Known(v) {
					mean.Add(v, 1)
				}
			}
			p.Row(t)[j] = float32(mean.Sum / mean.Weight) // NaN without a value
		}
	}
}

func (v View) of(value float64) float64 {
	switch {
	case v&Sine != 0:
		return math.Sin(value * math.Pi / 180)
	case v&Cosine != 0:
		return math.Cos(value * math.Pi / 180)
	}
	return value
}
