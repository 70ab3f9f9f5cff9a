package valuetext

import (
	"iter"
	"strings"
	"unicode"
)

var (
	// distinctQuantities lists the names of each quantity that cannot be taken for another. The first stands for the others.
	distinctQuantities = []string{"temperature temp", "humidity hum humid rh", "pressure press baro", "co2", "no2", "so2", "o3 ozone", "pm25 pm2", "pm10", "rssi"}
	// otherQuantities may mean one another, as level and depth do.
	otherQuantities = strings.Fields("dewpoint moisture rain rainfall precipitation windspeed wind speed gust direction co voc tvoc pm1 aqi " +
		"noise illuminance lux light uv radiation level depth flow discharge ph conductivity turbidity salinity oxygen " +
		"voltage current power energy frequency occupancy weight battery batt snr linkquality uptime")
)

// quantityWords has the usual names of quantities, which tell a subject that names a quantity from one that names
// a gateway. Each leads to its distinct quantity, or to "".
var quantityWords = func() map[string]string {
	words := map[string]string{}
	for _, word := range otherQuantities {
		words[word] = ""
	}
	for _, line := range distinctQuantities {
		names := strings.Fields(line)
		for _, name := range names {
			words[name] = names[0]
		}
	}
	return words
}()

func wordsIn(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// lookUpQuantity finds a word in quantityWords, in any letter case.
func lookUpQuantity(word string) (distinct string, ok bool) {
	var lower [len("precipitation")]byte // strings.ToLower would allocate for each message
	if len(word) > len(lower) {
		return "", false
	}
	for i := range len(word) {
		lower[i] = byte(unicode.ToLower(rune(word[i])))
	}
	distinct, ok = quantityWords[string(lower[:len(word)])]
	return distinct, ok
}

// maxListLength bounds the text that QuantitiesIn returns.
const maxListLength = 100

// QuantitiesIn returns the usual names of quantities in a text.
func QuantitiesIn(text string) (found string) {
	for word := range wordsIn(text) {
		switch _, ok := lookUpQuantity(word); {
		case !ok:
		case found == "":
			found = word
		case len(found) < maxListLength:
			found += " " + word
		}
	}
	return found
}

// DistinctQuantity returns the distinct quantity that a text names, or "" if it names none or also another quantity.
func DistinctQuantity(text string) (found string) {
	for word := range wordsIn(text) {
		if distinct, ok := lookUpQuantity(word); ok {
			if distinct == "" || found != "" && distinct != found {
				return ""
			}
			found = distinct
		}
	}
	return found
}

// QuantityCalled returns the distinct quantity whose name is the whole text, as with "NO2" or "PM2.5", or "".
func QuantityCalled(text string) string {
	if text == "PM2.5" || text == "pm2.5" {
		text = "pm25"
	}
	distinct, _ := lookUpQuantity(text)
	return distinct
}
