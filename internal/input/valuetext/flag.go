package valuetext

import (
	"slices"
	"strings"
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
)

// Quality judges a flag: by AcceptFlags if that is set, and else by its plain meaning. No flag at all is good.
func (o *Options) Quality(flag string) Quality {
	switch {
	case flag == "" || slices.ContainsFunc(o.AcceptFlags, func(accepted string) bool { return strings.EqualFold(accepted, flag) }):
		return Good
	case len(o.AcceptFlags) > 0 || slices.Contains(badFlags, simplify(flag)):
		return Bad
	case slices.Contains(goodFlags, simplify(flag)):
		return Good
	}
	return Unknown
}
