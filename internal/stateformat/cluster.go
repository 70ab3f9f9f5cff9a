package stateformat

import "time"

// ClusterFormat is the version of a cluster's records and of the manifests that they name. Format 1 is read
// alike. Format 2 says that the parts may be of versions that the first release would take for damaged.
const ClusterFormat = 2

// A ShardRecord is the JSON under the key record.<shard> in a cluster's bucket of records.
type ShardRecord struct {
	Format    int        `json:"format"`
	Term      uint64     `json:"term"`
	Owner     string     `json:"owner,omitzero"`
	Manifest  string     `json:"manifest"`
	Reached   time.Time  `json:"reached,omitzero"`
	Writing   bool       `json:"writing,omitzero"`
	Takeovers []Takeover `json:"falls,omitempty"`
}

// A Takeover is the last checkpoint of an owner that did not hand its shard over.
type Takeover struct {
	Term     uint64    `json:"term"`
	Manifest string    `json:"manifest"`
	Reached  time.Time `json:"reached,omitzero"`
	Due      time.Time `json:"due"`
	Repaired bool      `json:"repaired,omitzero"`
}

// A LayoutCut is an element of the JSON array under the key layout.<network>.<shards> in that bucket.
type LayoutCut struct {
	Axis int     `json:"axis"`
	At   float64 `json:"at"`
}
