package status

import (
	"cmp"
	"maps"
	"slices"
)

// A Kind is a kind of problem. Users rely on its values.
type Kind string

// The kinds of problem.
const (
	AwaitingBackfill    Kind = "awaiting_backfill"
	AwaitingHistory     Kind = "awaiting_history"
	EstimatorFailing    Kind = "estimator_failing"
	ExclusionsPending   Kind = "exclusions_pending"
	FaultyUsed          Kind = "faulty_used_quantity"
	LowCoverage         Kind = "low_coverage"
	MessagesMissed      Kind = "messages_missed"
	NoCheckpoint        Kind = "checkpoint_failing"
	NoHistory           Kind = "no_history"
	NoBroker            Kind = "no_broker"
	NoReadings          Kind = "no_readings"
	NothingStored       Kind = "nothing_stored"
	ReadingEverySubject Kind = "reading_every_subject"
	Rejecting           Kind = "points_rejected"
	ReloadFailed        Kind = "reload_failed"
	SlowLink            Kind = "slow_link"
	Unprotected         Kind = "unprotected"
	WriteFailing        Kind = "write_failing"
	WrongZone           Kind = "wrong_timezone"
)

var kinds = map[Kind]struct {
	text, advice string
	stops        bool // readings are not read or not stored
	event        bool // nothing says when it is over, so it is shown for a while after it last happened
}{
	AwaitingBackfill: {text: "unable to learn from a backfill", advice: "Check InfluxDB and the state directory. ekmcd keeps trying."},
	AwaitingHistory: {
		text: "waiting for its first history", stops: true,
		advice: "If this lasts, check that InfluxDB answers at influxdb.url. Messages wait in the stream meanwhile.",
	},
	EstimatorFailing: {text: "making simpler estimates", event: true, advice: "This is a bug in ekmcd. Report it, with the log's first failure."},
	ExclusionsPending: {
		text:   "stored points do not yet follow the exclusions",
		advice: "Wait for this to end before you export the excluded periods. If it lasts, the cause says what prevents it.",
	},
	FaultyUsed:  {text: "estimating without a quantity that it uses", advice: "Check that station's other instrument."},
	LowCoverage: {text: "intervals are too narrow", advice: "Look for sensors that have moved or changed. Until the coverage recovers, allow for more error."},
	MessagesMissed: {
		text: "losing messages", stops: true, event: true,
		advice: "Publish the lost readings again if you have them, and let the stream keep its messages for longer.",
	},
	NoCheckpoint: {text: "saving no checkpoint", advice: "Check the space and the permissions where the state is kept. Readings are still stored."},
	NoHistory:    {text: "running without a first history", event: true, advice: "Let the token read the bucket, or give the network a history file."},
	NoBroker: {
		text: "waiting messages cannot be counted", stops: true,
		advice: "Check that NATS is running and can be reached. ekmcd connects again by itself.",
	},
	NoReadings: {text: "finding no readings in its messages", stops: true, advice: "Try one of its messages with ekmcd decode, and correct value_path or where."},
	NothingStored: {
		text: "nothing stored", stops: true,
		advice: "Check that the sensors publish to the network's subjects, that their messages are not refused, and that storage answers.",
	},
	ReadingEverySubject: {text: "reading more messages than its shard needs", advice: "Nothing is lost, but the shard does more work. The cause says what prevents it."},
	Rejecting: {
		text: "storage rejects points", stops: true, event: true,
		advice: "Correct the cause in InfluxDB, such as a field's type or the retention. Then rebuild the network, to store those points from the stream.",
	},
	ReloadFailed: {text: "running with its old configuration", advice: "Correct what the cause names, check it with ekmcd check, and reload again."},
	SlowLink:     {text: "writing smaller batches", advice: "Check the link to InfluxDB, or raise influxdb.timeout."},
	Unprotected:  {text: "writing without overwrite protection", event: true, advice: "Let the token read the bucket."},
	WriteFailing: {
		text: "storage is failing", stops: true,
		advice: "Check InfluxDB, its bucket and the token, or the disk if points go to a file. ekmcd keeps trying, and nothing is lost while the stream keeps its messages.",
	},
	WrongZone: {text: "reading a clock in the wrong time zone", event: true, advice: "Set the network's timezone to that of the device's clock."},
}

// Kinds returns every kind.
func Kinds() []Kind { return slices.Sorted(maps.Keys(kinds)) }

// Text says what the problem is. A kind from a newer daemon is only named.
func (k Kind) Text() string { return cmp.Or(kinds[k].text, string(k)) }

// Advice says what to do about it.
func (k Kind) Advice() string { return kinds[k].advice }

// StopsReadings reports whether it keeps readings from being read or stored.
func (k Kind) StopsReadings() bool { return kinds[k].stops }
