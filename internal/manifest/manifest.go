// Package manifest lists the parts of a checkpoint, for a state directory and for a cluster's object store alike.
// A stored part is never changed, so replacing the manifest replaces the whole checkpoint at once.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// ErrDamaged is storage.ErrDamaged.
var ErrDamaged = errors.New("damaged checkpoint")

// ErrNoPart says that a manifest does not list a part. It is damage too, unless the reader can do without that part.
var ErrNoPart = fmt.Errorf("%w", fs.ErrNotExist)

// An Entry says where a part is stored, and which revision of it that is.
type Entry interface {
	Stored() (location string, revision uint64)
}

// A Manifest has an entry for each part, by the part's name. It is stored as JSON.
type Manifest[E Entry] map[string]E

// part is storage.Part, which cannot be named here because storage imports this package.
type part = struct {
	Name     string
	Revision uint64
	Write    func(io.Writer) error
}

// Parse reads the manifest that was found at a location. One that cannot be read is damaged.
func Parse[E Entry](location string, text []byte) (m Manifest[E], err error) {
	if err := json.Unmarshal(text, &m); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, location, err)
	}
	return m, nil
}

// Locate returns where a part is stored. A manifest that does not list it is damaged.
func (m Manifest[E]) Locate(name string) (string, error) {
	location, _ := m[name].Stored()
	if location == "" {
		return "", fmt.Errorf("%w: the manifest does not list part %s: %w", ErrDamaged, name, ErrNoPart)
	}
	return location, nil
}

// MarkLocations adds the location of each part to a set.
func (m Manifest[E]) MarkLocations(set map[string]bool) {
	for _, entry := range m {
		location, _ := entry.Stored()
		set[location] = true
	}
}

// Next returns the manifest of the given parts. It calls store for each, unless the previous
// manifest lists that part with the same revision, and that is not 0.
func Next[E Entry, P ~part](previous Manifest[E], parts []P, store func(P) (E, error)) (next Manifest[E], err error) {
	next = make(Manifest[E], len(parts))
	for _, p := range parts {
		name, revision := part(p).Name, part(p).Revision
		if _, stored := previous[name].Stored(); revision != 0 && revision == stored {
			next[name] = previous[name]
			continue
		}
		next[name], err = store(p)
		if err != nil {
			return nil, fmt.Errorf("checkpoint part %s: %w", name, err)
		}
	}
	return next, nil
}
