package pipeline

import (
	"fmt"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
)

// minUnmatched is how many messages must lack a network's quantity before that is a problem. A station that
// sends each quantity in a message of its own has sent them all by then.
const minUnmatched = 20

// unmatched notices that no message has the network's quantity, as when its value_path is mistyped.
// Such messages are not refused, so nothing else would show it.
type unmatched struct {
	messages int
	found    bool // whether any message has had the quantity
}

// count takes what a message gave. One with a refusal is not counted, since that shows already.
func (u *unmatched) count(r *admin.Reporter, subject string, readings []sensor.Reading, refused []payload.Refusal) {
	switch {
	case u.found:
	case len(readings) > 0:
		u.found = true
		r.Status.Clear(status.NoReadings)
	case len(refused) == 0:
		u.messages++
		if u.messages >= minUnmatched {
			cause := fmt.Sprintf("none of %d messages had this quantity; check value_path and where with ekmcd decode", u.messages)
			r.Status.Raise(status.NoReadings, cause)
			r.WarnRarely(string(status.NoReadings), "no readings", "subject", subject, "cause", cause)
		}
	}
}
