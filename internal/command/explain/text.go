package explain

import (
	"fmt"
	"io"
	"strings"

	"ekmcd/internal/command/console"
	"ekmcd/internal/stats"
)

// How many rows the text shows, to fit a screen. The JSON has them all.
const (
	shownRises = 6
	shownPairs = 4
)

// A page is text whose tabs line up.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// part starts a part with its title and verdict.
func (p *page) part(title, verdict string) { p.line("\n%s\n  %s", title, verdict) }

func (r report) write(w io.Writer) error {
	var p page
	if r.Chosen != "" {
		p.line("Taking %s, %s; --sensor chooses another.", r.Sensor, r.Chosen)
	}
	if r.Across != nil {
		p.line("Explaining the part of the direction that lies across the prevailing %v°, in degrees for a small turn.", *r.Across)
	}
	p.line("Sensor %s by %s: fitted on %d steps; mean absolute error (MAE) %s on %d later ones.", r.Sensor, r.Method, r.Fitted, console.Number(r.MAE), r.Measured)
	p.importance(r.Importance)
	if r.Quantities != nil {
		p.quantities(*r.Quantities)
	}
	p.interactions(r.Interactions)
	p.latent(r.Latent)
	p.pattern(r.Pattern)
	_, err := io.WriteString(w, console.Align(p.String(), 2))
	return err
}

func (p *page) importance(m importance) {
	p.part("1. What the estimate relies on (rise in MAE when shuffled)", m.Verdict)
	p.line("\n  neighbour\trise\t  lag\trise\t  neighbour and lag\trise")
	for i := range max(len(m.Lags)+1, min(len(m.Neighbours), shownRises)) {
		neighbour, lag, cell := "\t", "\t", ""
		if i < min(len(m.Neighbours), shownRises) {
			neighbour = m.Neighbours[i].Sensor + "\t" + console.Number(m.Neighbours[i].Rise)
		}
		if i < len(m.Lags) {
			lag = stepName(*m.Lags[i].Lag) + "\t" + console.Number(m.Lags[i].Rise)
		} else if i == len(m.Lags) {
			lag = "clock\t" + console.Number(m.Clock)
		}
		if i < min(len(m.Cells), shownRises) {
			cell = "  " + m.Cells[i].Sensor + " at " + stepName(*m.Cells[i].Lag) + "\t" + console.Number(m.Cells[i].Rise)
		}
		p.line("  %s\t  %s\t%s", neighbour, lag, cell)
	}
}

func (p *page) quantities(q quantities) {
	p.line("\n  %s", q.Verdict)
	for i, r := range q.Rises {
		if i == 0 {
			p.line("\n  quantity\trise")
		}
		p.line("  %s\t%s", r.Quantity, console.Number(r.Rise))
	}
}

func (p *page) interactions(m interactions) {
	p.part("2. Main effects and interactions (mean change in the estimate)", m.Verdict)
	p.line("  U and V alone cannot tell the two apart, as every factor mixes all neighbours; shuffling pairs can.")
	for i, pair := range m.Pairs[:min(len(m.Pairs), shownPairs)] {
		if i == 0 {
			p.line("\n  pair\tmain effects\tinteraction")
		}
		p.line("  %s, %s\t%s, %s\t%s", pair.Sensors[0], pair.Sensors[1], console.Number(pair.Main[0]), console.Number(pair.Main[1]), console.Number(pair.Interaction))
	}
}

func (p *page) latent(l latent) {
	p.part(fmt.Sprintf("3. The latent factors V against the sensors (latest %d steps)", l.Steps), l.Verdict)
	for k, f := range l.Factors {
		if k == 0 {
			p.line("\n  factor\tshare\ttarget's r\tclosest by Pearson's r\tclosest by Fréchet distance")
		}
		target := "-"
		if f.Target != nil {
			target = fmt.Sprintf("%.2f", f.Target.Pearson)
		}
		var byPearson, byFrechet []string
		for i := range min(len(f.ByPearson), 2) {
			byPearson = append(byPearson, fmt.Sprintf("%s (%.2f)", f.ByPearson[i].Sensor, f.ByPearson[i].Pearson))
			byFrechet = append(byFrechet, fmt.Sprintf("%s (%.2f)", f.ByFrechet[i].Sensor, f.ByFrechet[i].Frechet))
		}
		p.line("  %d\t%.0f%%\t%s\t%s\t%s", k+1, 100*f.Share, target, strings.Join(byPearson, ", "), strings.Join(byFrechet, ", "))
	}
}

func (p *page) pattern(m pattern) {
	p.part("4. Clustered against scattered outages, over the whole network (Mann-Whitney U test)", m.Verdict)
	if m.Test == nil {
		return
	}
	p.line("\n  pattern\tdraws\tsensors\tmedian MAE\trange")
	for i, draws := range [][]draw{m.Test.Clustered, m.Test.Scattered} {
		errors := sortedErrors(draws)
		p.line("  %s\t%d\t%d\t%s\t%s to %s", [...]string{"clustered", "scattered"}[i], len(draws), len(draws[0].Hidden),
			console.Number(stats.Median(errors)), console.Number(errors[0]), console.Number(errors[len(errors)-1]))
	}
	p.line("  The clustered outage has the larger error in U = %v of %d pairs of draws.", m.Test.U, len(m.Test.Clustered)*len(m.Test.Scattered))
}
