package imputer

import (
	"bytes"
	"slices"
	"testing"
)

func TestALargeNetworkHasSmallerModelsThatAreNearlyAsGood(t *testing.T) {
	n, h := scatteredNetwork(501, 600)
	n.Screen = false
	fit := func(sensors int) (size int, mae float64) { // the other sensors are virtual
		h := History{Steps: h.Steps, Rows: slices.Clone(h.Rows)}
		for i, row := range h.Rows {
			h.Rows[i] = row[:sensors]
		}
		s, err := NewSurvey(t.Context(), n, h, nil)
		if err != nil {
			t.Fatal(err)
		}
		var saved bytes.Buffer
		m := s.Fit(h, Brief{Target: 0})
		if err := m.Save(&saved); err != nil {
			t.Fatal(err)
		}
		return saved.Len(), m.Report(0.9).Error
	}
	fullSize, fullError := fit(500)
	if size, mae := fit(501); 10*size > 9*fullSize || mae > 1.05*fullError {
		t.Errorf("%d bytes and an error of %.3f, against %d and %.3f", size, mae, fullSize, fullError)
	}
}
