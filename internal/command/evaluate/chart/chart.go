// Package chart draws the plots of a report, as SVG to put inside a page. Its inputs must be
// finite. Text is escaped, and no plot has more than a fixed number of dots.
package chart

import (
	"fmt"
	"html"
	"html/template"
	"image/color"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"ekmcd/internal/stats"
)

// Widths at which text is the same size in a plot across the page and in one across half of it.
const (
	Wide   vg.Length = 1000
	Narrow vg.Length = 490
)

const (
	maxDots     = 1500 // keeps the page small
	longestName = 24   // characters
)

var (
	dark   = color.NRGBA{0x1d, 0x27, 0x33, 0xff}
	muted  = color.NRGBA{0x5c, 0x6b, 0x7a, 0xff}
	grey   = color.NRGBA{0xb4, 0xc0, 0xcd, 0xff}
	faint  = color.NRGBA{0xe8, 0xec, 0xf1, 0xff}
	blue   = color.NRGBA{0x1f, 0x66, 0xb3, 0xff}
	orange = color.NRGBA{0xd9, 0x6c, 0x00, 0xff}
)

func translucent(c color.NRGBA, alpha uint8) color.Color {
	c.A = alpha
	return c
}

func textStyle(c color.Color) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: 13}, Handler: plot.DefaultTextHandler}
}

// A layer draws on a plot, given the function that takes a pair of values to its place.
type layer func(c draw.Canvas, at func(x, y float64) vg.Point)

// Plot makes a layer a [plot.Plotter].
func (l layer) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	l(c, func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} })
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		style := textStyle(muted)
		a.Label.TextStyle.Font, a.Label.TextStyle.Color, a.Label.Padding = style.Font, muted, 6
		a.Tick.Label.Font, a.Tick.Label.Color = style.Font, muted
		a.Width, a.Tick.Width, a.Tick.Length, a.Padding = 0, 0, 0, 4
		a.Tick.Marker = plot.TickerFunc(roundTicks)
	}
	return p
}

func addGrid(p *plot.Plot) {
	g := plotter.NewGrid()
	g.Vertical.Color, g.Vertical.Width, g.Horizontal.Color, g.Horizontal.Width = faint, 1, faint, 1
	p.Add(g)
}

// include widens an axis to hold values.
func include(a *plot.Axis, values ...float64) {
	for _, v := range values {
		a.Min, a.Max = min(a.Min, v), max(a.Max, v)
	}
}

// pad gives an axis a margin, and some length even if its values are all the same.
func pad(a *plot.Axis) {
	margin := max(0.04*(a.Max-a.Min), 1e-4*math.Abs(a.Max))
	if margin < 1e-300 {
		margin = 1
	}
	a.Min, a.Max = a.Min-margin, a.Max+margin
}

// roundTicks marks up to seven multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	const most = 7
	power := math.Pow(10, math.Floor(math.Log10((high-low)/most)))
	gap := power
	for _, multiple := range []float64{2, 5, 10} {
		if high-low >= most*gap {
			gap = multiple * power
		}
	}
	for k := range most {
		if v := (math.Ceil(low/gap) + float64(k)) * gap; v <= high {
			ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 8, 64)})
		}
	}
	return ticks
}

// sampled returns the items, or if there are too many to draw, a sample that is always the same.
func sampled[T Pair | Site](items []T) []T {
	if len(items) <= maxDots {
		return items
	}
	return stats.Pick(items, rand.New(rand.NewPCG(0, 0)).Perm(len(items))[:maxDots])
}

func shortened(name string) string {
	if letters := []rune(name); len(letters) > longestName {
		return string(letters[:longestName/2-1]) + "…" + string(letters[len(letters)-longestName/2:])
	}
	return name
}

func dot(c draw.Canvas, at vg.Point, radius vg.Length, fill color.Color) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: fill, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

// render returns a plot as an element that takes the width of its parent.
func render(p *plot.Plot, width, height vg.Length, description string) template.HTML {
	canvas := vgsvg.New(width, height)
	p.Draw(draw.Crop(draw.New(canvas), 2, -2, 2, -2))
	var document strings.Builder
	_, _ = canvas.WriteTo(&document)                    // a strings.Builder cannot fail
	_, body, _ := strings.Cut(document.String(), "<g ") // what comes before is for a file of its own
	return template.HTML(fmt.Sprintf(`<svg viewBox="0 0 %g %g" role="img" aria-label="%s"><g %s`, width, height, html.EscapeString(description), body))
}
