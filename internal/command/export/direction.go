package export

import (
	"math"

	"ekmcd/internal/angle"
	"ekmcd/internal/stored"
)

// A direction summarises directions as the sum of their unit vectors.
type direction struct {
	sin, cos    float64
	left, right turnSum // the errors anticlockwise and clockwise
}

// A turnSum adds up errors of directions. An error w in the direction θ turns the mean μ by w·cos(θ − μ), over the
// length of the vectors' sum. Since μ is known only at the end, it keeps the sums for three directions, which give any other.
type turnSum struct{ north, east, both errorSum }

func (t *turnSum) add(step int64, size, sin, cos float64) {
	t.north.add(step, size*cos)
	t.east.add(step, size*sin)
	t.both.add(step, size*(cos+sin))
}

// size returns that of the sum of w·cos(θ − μ), given the sine and cosine of μ.
func (t *turnSum) size(sin, cos float64) float64 {
	north, east := t.north.squared, t.east.squared
	return math.Sqrt(max(cos*cos*north+sin*sin*east+sin*cos*(t.both.squared-north-east), 0))
}

func (d *direction) add(step int64, p stored.Point) {
	sin, cos := angle.Vector(p.Value)
	d.sin, d.cos = d.sin+sin, d.cos+cos
	if arc := unwound(p); arc.lower < arc.upper {
		d.left.add(step, arc.value-arc.lower, sin, cos)
		d.right.add(step, arc.upper-arc.value, sin, cos)
	}
}

// mean returns the circular mean, and bounds that may lie outside 0 to 360. Directions that cancel out have no mean.
func (d *direction) mean() interval {
	const shortest = 1e-9
	length := math.Hypot(d.sin, d.cos)
	if length < shortest {
		return unknown
	}
	mean, sin, cos := angle.Of(d.sin, d.cos), d.sin/length, d.cos/length
	return interval{mean, mean - d.left.size(sin, cos)/length, mean + d.right.size(sin, cos)/length}
}

// unwound returns a point's arc with bounds that may lie outside 0 to 360, so that they are on either side of its value.
func unwound(p stored.Point) interval {
	if p.Upper-p.Lower >= angle.Circle {
		return interval{p.Value, p.Value - angle.Circle/2, p.Value + angle.Circle/2}
	}
	return interval{p.Value, p.Value - angle.Normal(p.Value-p.Lower), p.Value + angle.Normal(p.Upper-p.Value)}
}

// wound returns an interval as the arc that runs clockwise from lower to upper. From 0 to 360 is the whole circle.
func wound(v interval) interval {
	if v.upper-v.lower >= angle.Circle {
		return interval{angle.Normal(v.value), 0, angle.Circle}
	}
	return interval{angle.Normal(v.value), angle.Normal(v.lower), angle.Normal(v.upper)}
}
