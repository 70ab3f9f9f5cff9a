package series

// A Kind is like the public imputer.Kind.
type Kind uint8

// The kinds.
const (
	Continuous Kind = iota
	Amount
	Counter
	Direction
)
