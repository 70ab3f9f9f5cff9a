package pipeline

import (
	"errors"
	"fmt"
	"io"

	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/writer"
	"ekmcd/internal/manifest"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// streamPartName names the part of a checkpoint that says where in the stream it was taken.
const streamPartName = "stream"

func streamPart(at broker.Position, p writer.Protection) storage.Part {
	saved := stateformat.StreamV1{
		Created: at.Created, Sequence: at.Sequence, Stored: at.Stored, Passed: at.Passed,
		Guard: stateformat.GuardV1{Due: p.Due, Through: p.Through},
	}
	return storage.Part{Name: streamPartName, Write: func(w io.Writer) error { return stateformat.Write(w, saved) }}
}

type partOpener interface {
	Open(part string) (io.ReadCloser, error)
}

// readOptionalPart returns the zero value for a checkpoint that does not have the part.
func readOptionalPart[T any, P interface {
	*T
	stateformat.Part
}](store partOpener, name string) (saved T, err error) {
	part, err := store.Open(name)
	if errors.Is(err, manifest.ErrNoPart) {
		return saved, nil
	}
	if err == nil {
		err = errors.Join(stateformat.Read(part, P(&saved)), part.Close())
	}
	if err != nil {
		err = fmt.Errorf("part %s: %w", name, err)
	}
	return saved, err
}

// readStreamPart returns the position, and the fields of the protection that are saved.
func readStreamPart(store partOpener) (broker.Position, writer.Protection, error) {
	var saved stateformat.StreamV1
	part, err := store.Open(streamPartName)
	if err == nil {
		err = errors.Join(stateformat.Read(part, &saved), part.Close())
	}
	if err != nil {
		err = fmt.Errorf("part %s: %w", streamPartName, err)
	}
	return broker.Position{Created: saved.Created, Sequence: saved.Sequence, Stored: saved.Stored, Passed: saved.Passed},
		writer.Protection{Due: saved.Guard.Due, Through: saved.Guard.Through}, err
}
