package stateformat

// ExcludedV2 has one sensor's excluded steps. The values that they keep out of the history are in the blocks of "withheld".
type ExcludedV2 struct {
	Sensor    string
	Steps     []SpanV2
	ToRewrite []SpanV2 // where the stored points may not yet agree with Steps
}

// SpanV2 is the steps from First to Last, both included.
type SpanV2 struct{ First, Last int64 }
