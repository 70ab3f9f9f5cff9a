package valuetext

import "strings"

// units lists the spellings of each common unit, as unitKey writes them. The first stands for the others.
var units = []string{
	"°c c cel degc celsius degreec degreesc degreecelsius degreescelsius", "°f f degf fahrenheit degreef degreesf degreesfahrenheit", "k kelvin",
	"% %rh rh% percent pct", "° deg degree degrees", "hpa mbar mb millibar", "pa", "kpa", "bar", "psi", "inhg", "mmhg",
	"ug/m3 ugm3 ugm-3", "mg/m3 mgm-3", "ppm", "ppb", "m/s ms-1 mps", "km/h kmh kph", "mph mi/h", "kn kt kts knot knots",
	"mm", "cm", "m metre metres meter meters", "km", "in inch inches", "ft feet", "l litre litres liter liters", "m3",
	"m3/s m3s-1 cumecs", "ft3/s cfs", "w/m2 wm-2", "w", "kw", "wh", "kwh", "mv", "lx lux", "db", "dba", "dbm", "hz", "kg", "ntu",
}

var (
	plainUnit = strings.NewReplacer("µ", "u", "μ", "u", "³", "3", "²", "2", "⁻", "-", "¹", "1", "º", "°", "℃", "°c", "℉", "°f",
		" ", "", "^", "", "_", "", "·", "", "(", "", ")", "", "[", "", "]", "")
	usualSpelling = func() map[string]string {
		usual := map[string]string{}
		for _, line := range units {
			spellings := strings.Fields(line)
			for _, spelling := range spellings {
				usual[spelling] = spellings[0]
			}
		}
		return usual
	}()
)

// unitKey returns a text that is the same for all spellings of a unit, and whether the unit is a common one.
func unitKey(unit string) (key string, common bool) {
	key = plainUnit.Replace(strings.ToLower(unit))
	if usual, ok := usualSpelling[key]; ok {
		return usual, true
	}
	return key, false
}

// SameUnit reports whether two texts name one unit, as °C and Cel do.
func SameUnit(a, b string) bool {
	if a == b {
		return true
	}
	a, _ = unitKey(a)
	b, _ = unitKey(b)
	return a == b
}

// IsCommonUnit reports whether a text is a spelling of a well-known unit.
func IsCommonUnit(text string) bool {
	_, common := unitKey(text)
	return common
}

// IsUnit reports whether the text after a number is a unit. Any other is a flag.
func (o *Options) IsUnit(suffix string) bool {
	key, common := unitKey(suffix)
	switch {
	case suffix == "":
		return false
	case o.Unit != "" && SameUnit(suffix, o.Unit):
		return true
	case suffix == "M": // marks a missing value far more often than metres
		return false
	}
	return common || strings.ContainsAny(key, "/°%‰")
}

// AcceptsUnit reports whether a value in this unit is a reading. One without a unit is taken to be in the chosen unit.
func (o *Options) AcceptsUnit(unit string) bool {
	return o.Unit == "" || unit == "" || SameUnit(unit, o.Unit)
}
