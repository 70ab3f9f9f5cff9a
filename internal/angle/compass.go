package angle

import (
	"slices"
	"strings"
)

var (
	compassPoints = strings.Fields("N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW")
	toLetters     = strings.NewReplacer("NORTH", "N", "EAST", "E", "SOUTH", "S", "WEST", "W", "-", "", " ", "")
)

// Compass returns the direction of one of the 16 English compass points, such as NNW or north-west.
func Compass(text string) (degrees float64, ok bool) {
	i := slices.Index(compassPoints, toLetters.Replace(strings.ToUpper(text)))
	return float64(i) * Circle / float64(len(compassPoints)), i >= 0
}
