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
)

// A Part is the content of one part of a checkpoint, in one version of its format.
type Part interface {
	// Version counts from 1, for each kind of part separately.
	Version() uint8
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

// Write encodes a part.
func Write(to io.Writer, p Part) error {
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

// Read decodes a part into p, which is a pointer, if it is of p's version.
func Read(from io.Reader, p Part) error {
	r, ok := from.(scanner)
	if !ok {
		r = bufio.NewReader(from)
	}
	if err := expectVersion(r, p.Version()); err != nil {
		return err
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

// expectVersion consumes the start of a part that says its version.
func expectVersion(r scanner, want uint8) error {
	first, err := r.ReadByte()
	if err != nil {
		return err
	}
	version := uint8(1)
	if first == versionMark {
		version, err = r.ReadByte()
	} else {
		err = r.UnreadByte()
	}
	switch {
	case err != nil || version == want:
		return err
	case version > want:
		return fmt.Errorf("%w: it has version %d, and this one reads up to %d", ErrNewer, version, want)
	}
	return fmt.Errorf("%w: it has version %d, not %d", ErrOlder, version, want)
}
