package valuetext

import (
	"slices"
	"strings"
	"unicode"
)

// The usual names of columns and keys, simplified.
var (
	flagNames = strings.Fields("flag flags quality qualityflag qualitycode dataquality qualifier qualifiers qc qa qaqc qcflag qaflag qflag qccode " +
		"status statuscode valid isvalid validity validation validationflag invalid error errorcode censored qualität qualitaet qualite qualité calidad")
	flagEndings   = slices.Concat(flagNames, strings.Fields("cd q symbol attributes"))
	unitNames     = strings.Fields("unit units uom unitofmeasure unitsofmeasure unitofmeasurement unitcode unitname einheit unité unite unidad")
	quantityNames = strings.Fields("quantity parameter param parametername parametercode parameterid parmcd variable variablename pollutant airpollutant " +
		"measurand metric species component element field measurement measure measurementtype valuetype datatype observedproperty phenomenon " +
		"analyte determinand characteristicname messgröße komponente schadstoff magnitud polluant")
	vagueQuantityNames = strings.Fields("type kind key channel property attribute indicator series sensortype readingtype")

	// A usual name keeps its meaning after one of the beginnings, as in data_quality, and before one of the endings, as in quality_level.
	// Other words may change it: air_quality and battery_status say nothing of the value.
	nameBeginnings = strings.Fields("data value result obs observation measurement reading sample sensor")
	nameEndings    = strings.Fields("flag flags code level sniveau indicator status name label")
)

// Simplify reduces a text to its lower-case letters and digits.
func Simplify(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// isVariantOf reports whether a name is one of the usual ones, with or without a beginning and an ending that keep its meaning.
func isVariantOf(name string, usual []string) bool {
	stems := []string{Simplify(name)}
	for _, beginning := range nameBeginnings {
		if stem, ok := strings.CutPrefix(stems[0], beginning); ok {
			stems = append(stems, stem)
		}
	}
	return slices.ContainsFunc(stems, func(stem string) bool {
		return slices.Contains(usual, stem) || slices.ContainsFunc(nameEndings, func(ending string) bool {
			return slices.Contains(usual, strings.TrimSuffix(stem, ending))
		})
	})
}

// IsFlagName reports whether a column or key of this name usually holds quality flags.
func IsFlagName(name string) bool { return isVariantOf(name, flagNames) }

// IsFlagNameOf reports whether name is that of the flags of another column or key, as pm25_qc is for pm25.
func IsFlagNameOf(name, value string) bool { return isNameOf(name, value, flagEndings) }

// IsUnitName reports whether a column or key of this name usually holds units.
func IsUnitName(name string) bool { return isVariantOf(name, unitNames) }

// IsUnitNameOf reports whether name is that of the units of another column or key, as pm25_unit is for pm25.
func IsUnitNameOf(name, value string) bool { return isNameOf(name, value, unitNames) }

// isNameOf reports whether name is the value's name with one of the words after or before it.
func isNameOf(name, value string, words []string) bool {
	value, _, _ = strings.Cut(value, " (") // a unit in brackets
	name, value = Simplify(name), Simplify(value)
	after, starts := strings.CutPrefix(name, value)
	before, ends := strings.CutSuffix(name, value)
	return value != "" && (starts && slices.Contains(words, after) || ends && slices.Contains(words, before))
}

// IsQuantityName reports whether a column or key of this name usually says which quantity a value is.
func IsQuantityName(name string) bool { return slices.Contains(quantityNames, Simplify(name)) }

// MayBeQuantityName is like IsQuantityName, but includes names such as "type", which may also describe
// the sensor. Those name quantities only if one sensor has several.
func MayBeQuantityName(name string) bool {
	return isVariantOf(name, quantityNames) || isVariantOf(name, vagueQuantityNames)
}
