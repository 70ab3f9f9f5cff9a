package valuetext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Quality is what a flag says of its value.
type Quality int

// The qualities.
const (
	Unknown Quality = iota
	Good
	Bad
)

// The flags that mean the same to everyone, simplified. Digits, true and false are not among them:
// 0 is good at one agency and bad at the next. A, P and V stand for approved, provisional and valid.
var (
	goodFlags = strings.Fields("ok okay good valid validated verified approved accepted ratified checked pass passed normal measured observed " +
		"provisional preliminary unverified unvalidated unchecked raw final active online success none null na a p v")
	badFlags = strings.Fields("bad invalid notvalid nok error err erroneous fail failed failure fault faulty rejected missing nodata " +
		"suspect suspicious questionable doubtful outofrange maintenance calibration calibrating offline")
	// A flag of several words is bad if it has a word for a fault, as "sensor_error" does, and none that denies it.
	faultWords   = strings.Fields("bad invalid error fail failed failure fault faulty")
	denyingWords = strings.Fields("no not non none without free ok cleared")
)

// Quality judges a flag: by AcceptFlags if that is set, and else by its plain meaning. No flag at all is good.
func (o *Options) Quality(flag string) Quality {
	switch {
	case flag == "" || slices.ContainsFunc(o.AcceptFlags, func(accepted string) bool { return strings.EqualFold(accepted, flag) }):
		return Good
	case len(o.AcceptFlags) > 0 || slices.Contains(badFlags, Simplify(flag)):
		return Bad
	case slices.Contains(goodFlags, Simplify(flag)):
		return Good
	case hasWord(flag, faultWords) && !hasWord(flag, denyingWords):
		return Bad
	}
	return Unknown
}

// QualityAt is like Quality, for a flag in the column or at the key of this name. The name may tell what true and false mean.
func (o *Options) QualityAt(name, flag string) Quality {
	quality := o.Quality(flag)
	if quality != Unknown {
		return quality
	}
	name = strings.ToLower(name)
	truth := flag == "1" || strings.EqualFold(flag, "true")
	isBoolean := truth || flag == "0" || strings.EqualFold(flag, "false")
	saysBad := strings.HasSuffix(name, "invalid") || strings.HasSuffix(name, "error") && len(flag) > 1 // an error of 1 may be an uncertainty
	switch {
	case name == "error" && !isBoolean && isErrorMessage(flag):
		return Bad
	case !isBoolean || !saysBad && !strings.HasSuffix(name, "valid"):
		return Unknown
	case truth == saysBad:
		return Bad
	}
	return Good
}

// isErrorMessage reports whether a text is like "timeout" or "CRC mismatch". A number may be an uncertainty, and "no error" is none.
func isErrorMessage(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first) && len(text) > len("nil") && !strings.EqualFold(Simplify(text), "noerror") && !hasWord(text, denyingWords)
}

func hasWord(text string, words []string) bool {
	for word := range wordsIn(strings.ToLower(text)) {
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}
