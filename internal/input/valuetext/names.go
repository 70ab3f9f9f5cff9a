package valuetext

import (
	"slices"
	"strings"
	"unicode"
)

// The usual names of columns and keys, simplified.
var (
	flagNames = strings.Fields("flag flags quality qualityflag qualitycode dataquality qualifier qualifiers qc qa qaqc qcflag qaflag qflag qccode " +
		"status statuscode valid isvalid validity validation validationflag invalid error errorcode qualität qualite qualité calidad")
	flagEndings   = slices.Concat(flagNames, strings.Fields("cd q symbol attributes"))
	unitNames     = strings.Fields("unit units uom unitofmeasure unitsofmeasure unitofmeasurement unitcode unitname einheit unité unite unidad")
	quantityNames = strings.Fields("quantity parameter param parametername parametercode parameterid parmcd variable variablename pollutant airpollutant " +
		"measurand metric species component element field measurement measure measurementtype valuetype datatype observedproperty phenomenon " +
		"analyte determinand characteristicname messgröße magnitud polluant")
	vagueQuantityNames = strings.Fields("type kind key channel property attribute indicator series sensortype readingtype")
)

// simplify reduces a text to its lower-case letters and digits.
func simplify(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// IsFlagName reports whether a column or key of this name usually holds quality flags.
func IsFlagName(name string) bool { return slices.Contains(flagNames, simplify(name)) }

// IsFlagNameOf reports whether name is that of the flags of another column or key, as pm25_qc is for pm25.
func IsFlagNameOf(name, value string) bool { return isNameOf(name, value, flagEndings) }

// IsUnitName reports whether a column or key of this name usually holds units.
func IsUnitName(name string) bool { return slices.Contains(unitNames, simplify(name)) }

// IsUnitNameOf reports whether name is that of the units of another column or key, as pm25_unit is for pm25.
func IsUnitNameOf(name, value string) bool { return isNameOf(name, value, unitNames) }

// isNameOf reports whether name is the value's name with one of the words after or before it.
func isNameOf(name, value string, words []string) bool {
	value, _, _ = strings.Cut(value, " (") // a unit in brackets
	name, value = simplify(name), simplify(value)
	after, starts := strings.CutPrefix(name, value)
	before, ends := strings.CutSuffix(name, value)
	return value != "" && (starts && slices.Contains(words, after) || ends && slices.Contains(words, before))
}

// IsQuantityName reports whether a column or key of this name usually says which quantity a value is.
func IsQuantityName(name string) bool { return slices.Contains(quantityNames, simplify(name)) }

// MayBeQuantityName is like IsQuantityName, but includes names such as "type", which may also describe
// the sensor. Those name quantities only if one sensor has several.
func MayBeQuantityName(name string) bool {
	return IsQuantityName(name) || slices.Contains(vagueQuantityNames, simplify(name))
}
