package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	// stateFormat is the version of the state directory. One of firstFormat is read as it is, and marked
	// with the newer version, since the first release would take the parts that are written now for damaged.
	stateFormat, firstFormat = "2", "1"

	dirMode  = 0o750
	fileMode = 0o640
)

// A StateDir holds a checkpoint for each network, and belongs to one process at a time.
type StateDir struct {
	// Repaired is the damage that opening it found and repaired, if any.
	Repaired error

	path string
	lock *flock.Flock
}

// OpenStateDir creates the directory if need be, and locks it until Close or the end of the process.
func OpenStateDir(path string) (*StateDir, error) {
	if err := os.MkdirAll(path, dirMode); err != nil {
		return nil, fmt.Errorf("state directory: %w", err)
	}
	d := &StateDir{path: path, lock: flock.New(filepath.Join(path, "lock"))}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("state directory: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("state directory %s is in use by another ekmcd", path)
	}
	if err := d.checkFormat(); err != nil {
		return nil, errors.Join(fmt.Errorf("state directory: %w", err), d.Close())
	}
	return d, nil
}

func (d *StateDir) checkFormat() error {
	path := filepath.Join(d.path, "format")
	text, err := os.ReadFile(path)
	format := strings.TrimSpace(string(text))
	_, notNumber := strconv.ParseUint(format, 10, 16)
	switch {
	case errors.Is(err, fs.ErrNotExist), format == firstFormat:
	case err != nil, format == stateFormat:
		return err
	case notNumber != nil:
		d.Repaired = fmt.Errorf("%s said %.20q", path, format)
	default:
		return fmt.Errorf("%s says %q, and this ekmcd reads formats %s and %s", path, format, firstFormat, stateFormat)
	}
	return renameio.WriteFile(path, []byte(stateFormat+"\n"), fileMode)
}

// Close unlocks the directory.
func (d *StateDir) Close() error { return d.lock.Close() }

// Checkpoint returns the place of a network's checkpoint.
func (d *StateDir) Checkpoint(network string) *Checkpoint {
	return &Checkpoint{dir: filepath.Join(d.path, url.QueryEscape(network)+".checkpoint")}
}
