package stateformat

// LastReadingV2 is the step of a sensor's last reading, where its DarkSince does not give that.
type LastReadingV2 struct {
	Sensor int
	Step   int64
}

// SuspectV2 says from which step on a sensor has been suspect, and why.
type SuspectV2 struct {
	Sensor int
	Since  int64
	Cause  string
}
