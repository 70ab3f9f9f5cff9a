package imputer

import (
	"context"
	"slices"

	"ekmcd/internal/space"
)

// MinSurvey is how many steps a history needs before a survey of it is of use.
const MinSurvey = 24

// A Survey is what a history says about a network as a whole: which of it to trust, how each sensor
// relates to its neighbours at one step, and how values vary with distance. It never changes, and
// is safe for concurrent use.
type Survey struct {
	network Network
	index   *space.Index // of the sensors that have a history
	s       survey
}

type survey struct {
	Through int64 // the last step that it saw
	Sensors []dossier
	Kriging kriging

	// Each of these is nil unless the method needs it, and the history allows it.
	IDW    *kriging
	GASM   *gasm
	Shared *sharedKNN
}

// A dossier is what a survey knows of one sensor.
type dossier struct {
	Labelled   int   // steps with a value to trust
	Distrusted spans // steps that are not to be trained on
	Check      *check
}

// NewSurvey surveys a history that is not empty, in time linear in the sensors. It fails only if ctx ends.
// Sensors marked absent are surveyed too, but no other is made to rely on them.
func NewSurvey(ctx context.Context, n Network, h History, absent []bool) (*Survey, error) {
	s := &Survey{network: n, s: survey{Through: h.Steps[len(h.Steps)-1], Sensors: make([]dossier, len(n.Sites))}}
	for _, row := range h.Rows {
		for sensor, v := range row {
			if known(float64(v)) {
				s.s.Sensors[sensor].Labelled++
			}
		}
	}
	s.buildIndex()

	dossiers := slices.Clone(s.s.Sensors) // apart, so that none depends on those made before it
	for sensor := range dossiers {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if dossiers[sensor].Labelled >= MinSurvey {
			dossiers[sensor] = s.examine(h, sensor, absent)
		}
	}
	s.s.Sensors = dossiers
	trials := s.leaveOut(screened{h, s})
	s.s.Kriging = fitKriging(trials)
	switch n.Method.Name {
	case "idw":
		s.s.IDW = fitIDW(trials)
	case "gasm":
		s.s.IDW, s.s.GASM = fitIDW(trials), s.fitGASM(stretch{h, s})
	case "shared-knn":
		s.s.Shared = s.fitShared(stretch{h, s})
	}
	return s, nil
}

func (s *Survey) buildIndex() {
	s.index = space.NewIndex(s.network.Sites, func(sensor int) bool { return s.dossier(sensor).Labelled > 0 })
}

// For returns the survey for use in n, which may have gained sensors or changed its lag.
func (s *Survey) For(n Network) *Survey {
	other := &Survey{network: n, s: s.s}
	other.buildIndex()
	return other
}

func (s *Survey) dossier(sensor int) dossier {
	if s == nil || sensor >= len(s.s.Sensors) {
		return dossier{}
	}
	return s.s.Sensors[sensor]
}

// Labelled returns at how many steps the survey found a value of the sensor to trust.
// A nil survey has found none.
func (s *Survey) Labelled(sensor int) int { return s.dossier(sensor).Labelled }

func (s *Survey) distrusted(sensor int) spans { return s.dossier(sensor).Distrusted }

// A span is a run of steps.
type span struct{ First, Last int64 }

// spans ascend and do not overlap.
type spans []span

func (s spans) holds(step int64) bool {
	_, ok := slices.BinarySearchFunc(s, step, func(s span, step int64) int {
		return int(min(max(step, s.First), s.Last) - step)
	})
	return ok
}
