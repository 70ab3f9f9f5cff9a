package audit

import "math"

// memory is in how many steps an outcome's weight falls to 1/e: a month of hours. Less would leave a small network few trials.
const memory = 720

// An Outcome is how an estimate compared with the reading.
type Outcome struct {
	Error, IDWError float64 // the estimate less the reading
	Width           float64 // of the interval
	Covered         bool    // whether the interval held the reading
}

// A Score adds up outcomes, with more weight on the newer. The zero value has none.
type Score struct {
	Outcomes uint64 // ever
	Step     int64  // of the newest

	// Sums as of that step.
	Weight, Error, AbsoluteError, IDWError, Width, Covered float64
}

// Add takes the outcome at a step.
func (s *Score) Add(step int64, o Outcome) {
	if s.Outcomes == 0 {
		s.Step = step
	}
	kept := math.Exp(float64(min(s.Step-step, 0)) / memory)
	s.Outcomes, s.Step = s.Outcomes+1, max(s.Step, step)
	s.Weight = kept*s.Weight + 1
	s.Error = kept*s.Error + o.Error
	s.AbsoluteError = kept*s.AbsoluteError + math.Abs(o.Error)
	s.IDWError = kept*s.IDWError + math.Abs(o.IDWError)
	s.Width = kept*s.Width + o.Width
	s.Covered *= kept
	if o.Covered {
		s.Covered++
	}
}

// Scores are those of a sensor or a network, by age.
type Scores [Ages]Score
