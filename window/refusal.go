package window

// A Refusal is why a reading was not admitted. Its text is a short name that suits a metric's label.
type Refusal string //nolint:errname // its text is a label too

// The refusals.
const (
	ErrUnknownSensor Refusal = "unknown_sensor" // not in the network's list, or an index that SetVoters has not covered
	ErrBadValue      Refusal = "bad_value"      // NaN, or beyond ±1e30
	ErrUnsetClock    Refusal = "unset_clock"    // stamped before 1971
	ErrFuture        Refusal = "future"         // stamped well after the broker stored it
	ErrCrowded       Refusal = "crowded"        // its sensor has too many readings in that step, or too many open steps
)

func (r Refusal) Error() string { return string(r) }
