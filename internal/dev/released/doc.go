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
// testdata/second.zip has the flat encoding, and the parts of version 2. The second release's daemon saved it
// for four networks, which together use the features of stations and the audit. It holds:
//
//	config.toml, *.csv  the configuration and its files
//	state/              the state directory, without the stream and the points
//	<network>.json      the readings that follow the checkpoint, and the points that the release made of them
//	recorder/           the command that made all this, from a folder under internal
//
// Its values are compared within a tolerance. It has no buckets, since a cluster's records have not changed,
// and its objects are the same parts.
//
// testdata/format-1 and format-1.json are the one fixture that 40eb015 itself had.
// testdata/types.txt lists the name and type of every saved field, in order.
package released
