package status

import (
	"fmt"
	"time"
)

// showBackfillFor is how long the table and the page mention one. The JSON always has the last.
const showBackfillFor = 24 * time.Hour

// A Backfill is the last one from which a network's history has gained readings.
type Backfill struct {
	Learnt   time.Time `json:"learnt"` // by the wall clock
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Readings int       `json:"readings"` // one for each sensor and step
}

func (b Backfill) String() string {
	return fmt.Sprintf("learnt %d readings from a backfill of %s to %s, at %s", b.Readings, stamp(b.From), stamp(b.To), stamp(b.Learnt))
}

// Recent reports whether it is still worth a mention.
func (b Backfill) Recent() bool { return b.Readings > 0 && time.Since(b.Learnt) < showBackfillFor }

// SetBackfill replaces the network's last backfill. The zero value is none.
func (t *Tracker) SetBackfill(b Backfill) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.network.Backfill = b
}
