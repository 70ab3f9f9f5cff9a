// Package released tests that the state that a released ekmcd saved still opens, and goes on to the same points.
//
// A fixture is never recorded again, and no test writes one. A new release adds an archive of its own.
//
// testdata/40eb015.zip was recorded by that commit on amd64 with AVX2 and FMA. It holds:
//
//	alone/<case>/state/          a state directory
//	alone/<case>/recording.json  the settings and sensors, the readings that follow the checkpoint,
//	                             and the points that the release wrote for them without a restart
//	cluster/<bucket>/<key>       the records and objects of a network in three shards
//	cluster/shard-<n>/           the recording of each shard
//	recorder/                    the code that made all this
//
// The recorder was copied into a checkout of the commit, and run with
//
//	FIXTURES=/an/empty/folder go test ./pipeline -run 'TestRecord$'
//
// It saves through the release's own code. It sets only the place in the stream, the guard, and the time
// at which a shard's takeover is due by hand, so that nothing depends on the day of the recording.
//
// testdata/format-1 and format-1.json are the one fixture that the commit itself had.
// testdata/types.txt lists the name and type of every saved field, in order.
package released
