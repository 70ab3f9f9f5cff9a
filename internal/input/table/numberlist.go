package table

import "math"

// A numberList holds numbers exactly. One with up to 8 digits and 7 decimals takes 4 bytes, and any other 12.
type numberList struct {
	packed   chunks[packedNumber]
	others   chunks[float64]
	decimals int // of the last packed number, which the next is likely to fit
}

// A packedNumber that is not negative has a number's digits plus digitsOffset, and then decimalBits
// bits with the count of its decimals. A negative one is the complement of an index into others.
type packedNumber int32

const (
	decimalBits  = 3
	digitsOffset = 1 << (30 - decimalBits)
)

var powersOfTen = [1 << decimalBits]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// pack reports false if v is not exactly a number with so many decimals, or has too many digits.
func pack(v float64, decimals int) (packedNumber, bool) {
	digits := math.RoundToEven(v * powersOfTen[decimals])
	if !(math.Abs(digits) < digitsOffset) {
		return 0, false
	}
	p := packedNumber(digits+digitsOffset)<<decimalBits | packedNumber(decimals)
	return p, math.Float64bits(p.value()) == math.Float64bits(v)
}

func (p packedNumber) value() float64 {
	return float64(p>>decimalBits-digitsOffset) / powersOfTen[p&(1<<decimalBits-1)]
}

// add returns the number's index.
func (l *numberList) add(v float64) uint32 {
	for range powersOfTen {
		if p, ok := pack(v, l.decimals); ok {
			return l.packed.add(p)
		}
		l.decimals = (l.decimals + 1) % len(powersOfTen)
	}
	return l.packed.add(^packedNumber(l.others.add(v)))
}

func (l *numberList) at(i uint32) float64 {
	p := l.packed.at(i)
	if p < 0 {
		return l.others.at(uint32(^p))
	}
	return p.value()
}

// chunks is a list that grows without being copied, so that a long one is never in memory twice.
type chunks[T packedNumber | float64] [][]T

const chunkLength = 1 << 14

// add returns the item's index.
func (c *chunks[T]) add(item T) uint32 {
	if len(*c) == 0 || len((*c)[len(*c)-1]) == chunkLength {
		*c = append(*c, make([]T, 0, min(len(*c), 1)*chunkLength)) // the first stays small in a small file
	}
	n := len(*c) - 1
	(*c)[n] = append((*c)[n], item)
	return uint32(n*chunkLength + len((*c)[n]) - 1)
}

func (c chunks[T]) at(i uint32) T { return c[i/chunkLength][i%chunkLength] }
