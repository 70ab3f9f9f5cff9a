package chart

import (
	"cmp"
	"html/template"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Pair is two values that should be equal.
type Pair struct{ X, Y float64 }

// Scatter draws some pairs, and the line on which they would be equal.
func Scatter(pairs []Pair, xName, yName string) template.HTML {
	p := newPlot()
	p.X.Label.Text, p.Y.Label.Text = xName, yName
	pairs = sampled(pairs)
	for _, v := range pairs {
		include(&p.X, v.X, v.Y)
	}
	pad(&p.X)
	p.Y.Min, p.Y.Max = p.X.Min, p.X.Max
	addGrid(p)
	p.Add(layer(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for _, v := range pairs {
			dot(c, at(v.X, v.Y), 2.2, translucent(orange, 0x60))
		}
		c.StrokeLines(draw.LineStyle{Color: blue, Width: 1}, []vg.Point{at(p.X.Min, p.X.Min), at(p.X.Max, p.X.Max)})
	}))
	return render(p, Narrow, Narrow, "Scatter plot of "+yName+" against "+xName)
}

// A Site is a place on a map. A marked one has a value that is not negative, and shows its name.
type Site struct {
	Name   string
	X, Y   float64
	Marked bool
	Value  float64
}

// Map draws sites to scale, the marked ones with areas in proportion to their values.
// If they are geographic, X is longitude and Y latitude.
func Map(sites []Site, geographic bool) template.HTML {
	const height, margin, greatestRadius = 330, 36, 13
	p := newPlot()
	p.HideAxes()
	var plain, marked []Site
	for _, s := range sites {
		if geographic { // measured from the first site, so that the 180th meridian splits nothing
			s.X = math.Remainder(s.X-sites[0].X, 360) * math.Cos(sites[0].Y*math.Pi/180)
		}
		include(&p.X, s.X)
		include(&p.Y, s.Y)
		if s.Marked {
			marked = append(marked, s)
		} else {
			plain = append(plain, s)
		}
	}
	marked = sampled(marked)
	slices.SortStableFunc(marked, func(a, b Site) int { return cmp.Compare(b.Value, a.Value) })
	unit := cmp.Or(max((p.X.Max-p.X.Min)/float64(Narrow-2*margin), (p.Y.Max-p.Y.Min)/(height-2*margin)), 1)
	x, y := (p.X.Min+p.X.Max)/2, (p.Y.Min+p.Y.Max)/2
	p.X.Min, p.X.Max = x-unit*float64(Narrow)/2, x+unit*float64(Narrow)/2
	p.Y.Min, p.Y.Max = y-unit*height/2, y+unit*height/2
	p.BackgroundColor = translucent(faint, 0x80)
	p.Add(layer(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		radius := func(s Site) vg.Length {
			return max(2, greatestRadius*vg.Length(math.Sqrt(s.Value/cmp.Or(marked[0].Value, 1))))
		}
		for _, s := range sampled(plain) {
			dot(c, at(s.X, s.Y), 2.5, grey)
		}
		for _, s := range marked {
			dot(c, at(s.X, s.Y), radius(s), translucent(orange, 0xb0))
		}
		var taken []vg.Rectangle
		for _, s := range marked {
			taken = label(c, shortened(s.Name), at(s.X, s.Y).Add(vg.Point{Y: radius(s) + 1}), taken)
		}
	}))
	return render(p, Narrow, height, "Map of the sensors and their errors")
}

// label writes a name above a point unless it would cover another, and returns the room that names now take.
func label(c draw.Canvas, name string, at vg.Point, taken []vg.Rectangle) []vg.Rectangle {
	style := textStyle(dark)
	style.Font.Size, style.XAlign = 11, text.XCenter
	half := style.Width(name) / 2
	at.X = min(max(at.X, c.Min.X+half), c.Max.X-half)
	room := style.Rectangle(name).Add(at)
	if slices.ContainsFunc(taken, func(t vg.Rectangle) bool {
		return t.Min.X < room.Max.X && room.Min.X < t.Max.X && t.Min.Y < room.Max.Y && room.Min.Y < t.Max.Y
	}) {
		return taken
	}
	c.FillText(style, at, name)
	return append(taken, room)
}
