package fault

import "ekmcd/imputer/internal/series"

// fitCheck fits a check that is to look for faults. Where values are held, a repeat is certain, and so is no evidence of one.
func (r Screener) fitCheck(p series.Panel, rows []int) *draft {
	d := fitCheck(p, rows)
	if r.Held {
		for class := range d.Repeats {
			d.Repeats[class] = [2]float64{1, 1}
		}
	}
	return d
}
