package cluster

import (
	"encoding/json"

	"ekmcd/internal/stateformat"
)

func (r record) encode() ([]byte, error) {
	saved := stateformat.ShardRecord{
		Format: stateformat.ClusterFormat, Term: r.Term, Owner: r.Owner, Manifest: r.Manifest, Reached: r.Reached, Writing: r.Writing,
	}
	for _, t := range r.Takeovers {
		saved.Takeovers = append(saved.Takeovers, stateformat.Takeover{Term: t.Term, Manifest: t.Manifest, Reached: t.Reached, Due: t.Due, Repaired: t.Repaired})
	}
	return json.Marshal(saved)
}

func decodeRecord(text []byte) (record, error) {
	var saved stateformat.ShardRecord
	if err := json.Unmarshal(text, &saved); err != nil || saved.Format < 1 || saved.Format > stateformat.ClusterFormat {
		return record{}, errFormat
	}
	r := record{Term: saved.Term, Owner: saved.Owner, Manifest: saved.Manifest, Reached: saved.Reached, Writing: saved.Writing}
	for _, t := range saved.Takeovers {
		r.Takeovers = append(r.Takeovers, takeover{Term: t.Term, Manifest: t.Manifest, Reached: t.Reached, Due: t.Due, Repaired: t.Repaired})
	}
	return r, nil
}

func (l Layout) encode() ([]byte, error) {
	saved := make([]stateformat.LayoutCut, len(l))
	for i, c := range l {
		saved[i] = stateformat.LayoutCut{Axis: c.axis, At: c.at}
	}
	return json.Marshal(saved)
}

func decodeLayout(text []byte) (Layout, error) {
	var saved []stateformat.LayoutCut
	err := json.Unmarshal(text, &saved)
	l := make(Layout, len(saved))
	for i, c := range saved {
		l[i] = cut{axis: c.Axis, at: c.At}
	}
	return l, err
}
