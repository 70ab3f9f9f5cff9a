// Package stateformat defines what a checkpoint holds on disk. docs/reference/state.md describes the files.
//
// Its types are frozen: the flat encoding finds a field by its place, and gob, which the first release wrote, by its name.
// So no field may ever be added, moved, renamed, retyped or removed.
// Nothing computes with them. The package that owns a live type converts it to the frozen one and back,
// in a file or package called saving. To save more, add a type for the part's next version.
package stateformat

import (
	"bufio"
	"cmp"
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
// be read from that version, with the others zero.
type extension interface {
	Part
	previous() Part // a pointer to the first field
}

// A jsonPart is encoded as JSON, without a header.
type jsonPart interface{ encodedAsJSON() }

// The errors of [Read] for a part of another version.
var (
	ErrNewer = errors.New("written by a newer ekmcd")
	ErrOlder = errors.New("written by an older ekmcd")
)

// A part begins with a mark that names its encoding, and then its version. No gob or JSON begins with either mark,
// and a part without one has version 1.
const (
	gobMark  = 0    // it is only read
	flatMark = 0x80 // see flat.go
)

// bufferSize gathers the small reads and writes of a part into few system calls. Long lists of floats bypass the buffer.
const bufferSize = 16 << 10

// Write encodes a part. One that extends an older version must be a pointer.
func Write(to io.Writer, p Part) error {
	if _, ok := p.(jsonPart); ok {
		return json.NewEncoder(to).Encode(p)
	}
	w := bufio.NewWriterSize(to, bufferSize)
	_, err := w.Write([]byte{flatMark, p.Version()})
	return cmp.Or(err, writeFlat(w, reflect.Indirect(reflect.ValueOf(p))), w.Flush())
}

// Read decodes a part into p, which points to a zero value, if it is of p's version or of one that p extends.
func Read(from io.Reader, p Part) error {
	r, ok := from.(scanner)
	if !ok {
		r = bufio.NewReaderSize(from, bufferSize)
	}
	flat, version, err := readHeader(r)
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
	if flat {
		return readFlat(r, reflect.ValueOf(p).Elem())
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

// readHeader consumes the mark and the version of a part that has them.
func readHeader(r scanner) (flat bool, version uint8, err error) {
	mark, err := r.ReadByte()
	if err != nil {
		return false, 0, err
	}
	if mark != gobMark && mark != flatMark {
		return false, 1, r.UnreadByte()
	}
	version, err = r.ReadByte()
	return mark == flatMark, version, err
}
