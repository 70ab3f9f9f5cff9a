package sensor

import "math"

// MaxAttributes is how many a sensor may have. Each one adds to the search that chooses how to use them.
const MaxAttributes = 8

// Attributes are numbers that describe a site, such as its elevation. Unlike a slice with NaN, they can be compared.
type Attributes struct {
	count  uint8
	known  [MaxAttributes]bool
	values [MaxAttributes]float64
}

// NewAttributes takes at most MaxAttributes values, with NaN for an unknown one.
func NewAttributes(values []float64) Attributes {
	a := Attributes{count: uint8(min(len(values), MaxAttributes))}
	for i, v := range values[:a.count] {
		if !math.IsNaN(v) {
			a.known[i], a.values[i] = true, v
		}
	}
	return a
}

// Len counts the unknown ones too.
func (a Attributes) Len() int { return int(a.count) }

// AttributeTable returns a row for each sensor, with NaN for what is unknown, or nil if none has attributes.
func AttributeTable(sensors []Sensor) [][]float64 {
	width := 0
	for i := range sensors {
		width = max(width, sensors[i].Attributes.Len())
	}
	if width == 0 {
		return nil
	}
	rows := make([][]float64, len(sensors))
	for i := range rows {
		rows[i] = make([]float64, width)
		for k := range width {
			rows[i][k] = math.NaN()
			if a := &sensors[i].Attributes; a.known[k] {
				rows[i][k] = a.values[k]
			}
		}
	}
	return rows
}
