package storage

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"ekmcd/internal/manifest"
	"ekmcd/internal/stateformat"
)

// ErrNoCheckpoint says that nothing has been saved yet.
var ErrNoCheckpoint = errors.New("no checkpoint")

// ErrDamaged says that a checkpoint's manifest or one of its parts is missing, cut short or altered.
var ErrDamaged = manifest.ErrDamaged

const (
	manifestFile = "manifest.json"
	// maxSyncs is how many parts wait for the disk together, so that a thousand models do not wait in turn.
	maxSyncs = 16
	// writeBuffer gathers the small writes of an encoder into few system calls.
	writeBuffer = 64 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Part is one piece of a checkpoint.
//
// A part that has the name and the non-zero revision of one in the previous checkpoint has the
// same content, and is not written again. Revision 0 is always written.
type Part struct {
	Name     string // lower-case letters, digits and hyphens
	Revision uint64
	Write    func(io.Writer) error
}

// A Checkpoint is a folder with a file for each part, and a manifest that lists them. Part files
// are never changed, so replacing the manifest replaces the whole checkpoint at once.
// Only Open may be called concurrently.
type Checkpoint struct {
	dir   string
	parts manifest.Manifest[stateformat.FileV1] // as last loaded or saved
}

// Load verifies every part, so that Open can serve them.
func (c *Checkpoint) Load(context.Context) error {
	text, err := os.ReadFile(filepath.Join(c.dir, manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		if parts, _ := os.ReadDir(c.dir); len(parts) > 0 {
			return fmt.Errorf("%w: %s is missing", ErrDamaged, manifestFile)
		}
		return ErrNoCheckpoint
	} else if err != nil {
		return err
	}
	parts, err := manifest.Parse[stateformat.FileV1](manifestFile, text)
	if err != nil {
		return err
	}
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for name := range parts {
		checks.Go(func() error { return c.verify(parts, name) })
	}
	if err := checks.Wait(); err != nil {
		return err
	}
	c.parts = parts
	return nil
}

func (c *Checkpoint) verify(parts manifest.Manifest[stateformat.FileV1], name string) error {
	file, err := c.open(parts, name)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := crc32.New(castagnoli)
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if sum.Sum32() != parts[name].CRC32C {
		return fmt.Errorf("%w: %s fails its checksum", ErrDamaged, parts[name].File)
	}
	return nil
}

// Open returns a part of the checkpoint that was last loaded or saved.
func (c *Checkpoint) Open(name string) (io.ReadCloser, error) { return c.open(c.parts, name) }

func (c *Checkpoint) open(parts manifest.Manifest[stateformat.FileV1], name string) (io.ReadCloser, error) {
	location, err := parts.Locate(name)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(c.dir, location))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return file, err
}

// Parts returns those of the checkpoint that was last loaded or saved, to be saved elsewhere.
func (c *Checkpoint) Parts() (parts []Part) {
	for name, file := range c.parts {
		parts = append(parts, Part{name, file.Revision, func(w io.Writer) error {
			r, err := c.Open(name)
			if err != nil {
				return err
			}
			_, err = io.Copy(w, r)
			return errors.Join(err, r.Close())
		}})
	}
	return parts
}

// Save replaces the checkpoint, and must come after Load.
// After an error or a crash, either the old checkpoint or the new one is whole.
func (c *Checkpoint) Save(ctx context.Context, parts []Part) error {
	if err := os.MkdirAll(c.dir, dirMode); err != nil {
		return err
	}
	if err := c.commit(ctx, parts); err != nil {
		c.removeUnlisted() // a full disk needs the space back
		return err
	}
	if err := syncDir(c.dir); err != nil {
		return err
	}
	c.removeUnlisted()
	return nil
}

// commit writes the parts that have changed, and then the manifest.
func (c *Checkpoint) commit(ctx context.Context, parts []Part) error {
	var syncs errgroup.Group
	syncs.SetLimit(maxSyncs)
	next, err := manifest.Next(c.parts, parts, func(p Part) (stateformat.FileV1, error) { return c.write(ctx, p, &syncs) })
	if err := errors.Join(err, syncs.Wait(), ctx.Err()); err != nil {
		return err
	}
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := syncDir(c.dir); err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(c.dir, manifestFile), text, fileMode, renameio.WithTempDir(c.dir)); err != nil {
		return err
	}
	c.parts = next
	return nil
}

// write leaves it to syncs to sync and close the file.
func (c *Checkpoint) write(ctx context.Context, part Part, syncs *errgroup.Group) (stateformat.FileV1, error) {
	if err := ctx.Err(); err != nil {
		return stateformat.FileV1{}, err
	}
	name := part.Name + "." + rand.Text()[:10]
	file, err := os.OpenFile(filepath.Join(c.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return stateformat.FileV1{}, err
	}
	sum := crc32.New(castagnoli)
	w := bufio.NewWriterSize(io.MultiWriter(file, sum), writeBuffer)
	err = errors.Join(part.Write(w), w.Flush())
	syncs.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	return stateformat.FileV1{File: name, Revision: part.Revision, CRC32C: sum.Sum32()}, err
}

// removeUnlisted removes the files that the manifest does not list. Any that it cannot remove are tried again after the next save.
func (c *Checkpoint) removeUnlisted() {
	listed := map[string]bool{manifestFile: true}
	c.parts.MarkLocations(listed)
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if !listed[entry.Name()] {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
}

// SetAside moves a checkpoint that cannot be used out of the way, and returns where it now is.
func (c *Checkpoint) SetAside(context.Context) (string, error) {
	c.parts = nil
	aside := c.dir + ".aside-" + time.Now().UTC().Format("20060102T150405.000Z")
	return aside, os.Rename(c.dir, aside)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
