package stateformat

// MeterV2 has the totals from which a counter's estimates go on. Both lists ascend by step.
type MeterV2 struct {
	Readings  []TotalV2 // the last before each gap, and late ones
	Estimates []TotalV2
}

// TotalV2 is a counter's total at a step.
type TotalV2 struct {
	Step            int64
	Value           float64
	Spread, Squares float64 // the sum of the half-widths of the gains since the last reading, and of their squares
}
