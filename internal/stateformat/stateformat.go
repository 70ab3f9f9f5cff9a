// Package stateformat defines what a checkpoint holds on disk. docs/reference/state.md describes the files.
//
// Its types are frozen: gob finds a field by its name, so none may ever be renamed, retyped or removed.
// Nothing computes with them. The package that owns a live type converts it to the frozen one and back,
// in a file or package called saving. To save more, add a type for the part's next version.
package stateformat

import (
	"bufio"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
)

// A Part is the content of one part of a checkpoint, in one version of its format.
type Part interface {
	// Version counts from 1, for each kind of part separately.
	Version() uint8
}

// An extension is a part that embeds its previous version as its first field, and adds others. So it can
// be read from that version, with the others zero. While they are zero, it is also written as that version.
type extension interface {
	Part
	previous() Part // a pointer to the first field
}

// oldest returns the oldest version of a part that holds all of it.
func oldest(p Part) Part {
	e, ok := p.(extension)
	if !ok {
		return p
	}
	v := reflect.ValueOf(p).Elem()
	for i := 1; i < v.NumField(); i++ {
		if !v.Field(i).IsZero() {
			return p
		}
	}
	return oldest(e.previous())
}

// A jsonPart is encoded as JSON. All other parts are encoded as gob.
type jsonPart interface{ encodedAsJSON() }

// The errors of [Read] for a part of another version.
var (
	ErrNewer = errors.New("written by a newer ekmcd")
	ErrOlder = errors.New("written by an older ekmcd")
)

// From version 2 on, a part begins with versionMark and its version. No gob or JSON begins with that byte.
const versionMark = 0

// Write encodes a part. One that extends an older version must be a pointer.
func Write(to io.Writer, p Part) error {
	p = oldest(p)
	if p.Version() > 1 {
		if _, err := to.Write([]byte{versionMark, p.Version()}); err != nil {
			return err
		}
	}
	if _, ok := p.(jsonPart); ok {
		return json.NewEncoder(to).Encode(p)
	}
	return gob.NewEncoder(to).Encode(p)
}

// Read decodes a part into p, which is a pointer, if it is of p's version or of one that p extends.
func Read(from io.Reader, p Part) error {
	r, ok := from.(scanner)
	if !ok {
		r = bufio.NewReader(from)
	}
	version, err := readVersion(r)
	if err != nil {
		return err
	}
	if version > p.Version() {
		return fmt.Errorf("%w: it has version %d, and this one reads up to %d", ErrNewer, version, p.Version())
	}
	for version < p.Version() {
		e, ok := p.(extension)
		if !ok {
			return fmt.Errorf("%w: it has version %d, not %d", ErrOlder, version, p.Version())
		}
		p = e.previous()
	}
	if _, ok := p.(jsonPart); ok {
		return json.NewDecoder(r).Decode(p)
	}
	return gob.NewDecoder(r).Decode(p)
}

type scanner interface {
	io.Reader
	io.ByteScanner
}

// readVersion consumes the start of a part that says its version.
func readVersion(r scanner) (uint8, error) {
	first, err := r.ReadByte()
	switch {
	case err != nil:
		return 0, err
	case first == versionMark:
		return r.ReadByte()
	}
	return 1, r.UnreadByte()
}
