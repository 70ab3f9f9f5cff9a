package chart

import (
	"cmp"
	"html/template"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Bar is a value that is not negative.
type Bar struct {
	Name, Text string // to its left and right
	Value      float64
	Marked     bool
}

// Bars draws bars from the top down.
func Bars(bars []Bar, width vg.Length) template.HTML {
	const pitch, thickness, textRoom = 26, 0.68, 90
	p := newPlot()
	p.HideX()
	var names plot.ConstantTicks
	longest := 0.0
	for k, b := range bars {
		names = append(names, plot.Tick{Value: -float64(k), Label: shortened(b.Name)})
		longest = max(longest, b.Value)
	}
	p.X.Min, p.X.Max = 0, cmp.Or(longest, 1)*float64(width/(width-textRoom))
	p.Y.Min, p.Y.Max = 0.5-float64(len(bars)), 0.5
	p.Y.Tick.Marker, p.Y.Tick.Label.Color = names, dark
	style := textStyle(dark)
	style.YAlign = p.Y.Tick.Label.YAlign
	p.Add(layer(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for k, b := range bars {
			y, fill := -float64(k), grey
			if b.Marked {
				fill = orange
			}
			low, high := y-thickness/2, y+thickness/2
			c.FillPolygon(fill, []vg.Point{at(0, low), at(b.Value, low), at(b.Value, high), at(0, high)})
			c.FillText(style, at(b.Value, y).Add(vg.Point{X: 6, Y: 2}), b.Text)
		}
	}))
	return render(p, width, vg.Length(pitch*len(bars)+10), "Bar chart of the errors in the table")
}
