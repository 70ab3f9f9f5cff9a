package imputer

import (
	"slices"
	"testing"
)

func TestKeptWeightsChangeNoEstimate(t *testing.T) {
	n, h := scatteredNetwork(30, 60)
	for step, row := range h.Rows {
		darken(row[:1])
		darken(row[1+step/3:][:1])
	}
	s := mustSurvey(t, n, h)
	moved := n
	moved.Sites = slices.Clone(n.Sites)
	moved.Sites[0][0] += 30
	for _, step := range h.Steps {
		for _, network := range []Network{n, moved} {
			got, _ := NewField(network, s, h).Estimate(0, step, 0.9)
			want, _ := NewField(network, s.within(network), h).Estimate(0, step, 0.9)
			if got.Method != "kriging" || got.Value != want.Value || got.Upper != want.Upper {
				t.Fatalf("step %d: %+v, but from a fresh survey %+v", step, got, want)
			}
		}
	}
}
