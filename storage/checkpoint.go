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
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
)

// What [Checkpoint.Load] may find.
var (
	ErrNoCheckpoint = errors.New("no checkpoint")
	ErrDamaged      = errors.New("damaged checkpoint")
)

const (
	manifestFile = "manifest.json"
	// maxSyncs is how many parts wait for the disk together, so that a thousand models do not wait in turn.
	maxSyncs = 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Checkpoint is a folder with a file for each part, and a manifest that lists them. Part files
// are never changed, so replacing the manifest replaces the whole checkpoint at once.
// It is not safe for concurrent use.
type Checkpoint struct {
	dir   string
	parts manifest // as last loaded or saved
}

// A manifest lists the parts by name.
type manifest map[string]partFile

type partFile struct {
	File     string `json:"file"`
	Revision uint64 `json:"revision"`
	CRC32C   uint32 `json:"crc32c"`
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
	var parts manifest
	if err := json.Unmarshal(text, &parts); err != nil {
		return fmt.Errorf("%w: %s: %w", ErrDamaged, manifestFile, err)
	}
	for _, part := range parts {
		if err := c.verify(part); err != nil {
			return err
		}
	}
	c.parts = parts
	return nil
}

func (c *Checkpoint) verify(part partFile) error {
	file, err := os.Open(filepath.Join(c.dir, part.File))
	if errors.Is(err, fs.ErrNotExist) || part.File == "" {
		return fmt.Errorf("%w: file %q is missing", ErrDamaged, part.File)
	} else if err != nil {
		return err
	}
	defer file.Close()
	sum := crc32.New(castagnoli)
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if sum.Sum32() != part.CRC32C {
		return fmt.Errorf("%w: %s fails its checksum", ErrDamaged, part.File)
	}
	return nil
}

// Open returns a part of the checkpoint that was last loaded or saved.
func (c *Checkpoint) Open(name string) (io.ReadCloser, error) {
	part, ok := c.parts[name]
	if !ok {
		return nil, fmt.Errorf("checkpoint part %s: %w", name, fs.ErrNotExist)
	}
	return os.Open(filepath.Join(c.dir, part.File))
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
	next := make(manifest, len(parts))
	if err := c.commit(ctx, parts, next); err != nil {
		c.sweep() // a full disk needs the space back
		return err
	}
	c.parts = next
	if err := syncDir(c.dir); err != nil {
		return err
	}
	c.sweep()
	return nil
}

// commit writes the parts that have changed, lists all in next, and makes that the manifest.
func (c *Checkpoint) commit(ctx context.Context, parts []Part, next manifest) error {
	var syncs errgroup.Group
	syncs.SetLimit(maxSyncs)
	err := c.writeChanged(ctx, parts, next, &syncs)
	if err := errors.Join(err, syncs.Wait()); err != nil {
		return err
	}
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := syncDir(c.dir); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(c.dir, manifestFile), text, fileMode, renameio.WithTempDir(c.dir))
}

func (c *Checkpoint) writeChanged(ctx context.Context, parts []Part, next manifest, syncs *errgroup.Group) error {
	for _, part := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		file := c.parts[part.Name]
		if part.Revision == 0 || part.Revision != file.Revision {
			var err error
			if file, err = c.write(part, syncs); err != nil {
				return fmt.Errorf("checkpoint part %s: %w", part.Name, err)
			}
		}
		next[part.Name] = file
	}
	return nil
}

// write leaves it to syncs to sync and close the file.
func (c *Checkpoint) write(part Part, syncs *errgroup.Group) (partFile, error) {
	name := part.Name + "." + rand.Text()[:10]
	file, err := os.OpenFile(filepath.Join(c.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return partFile{}, err
	}
	sum := crc32.New(castagnoli)
	w := bufio.NewWriterSize(io.MultiWriter(file, sum), 64<<10)
	err = errors.Join(part.Write(w), w.Flush())
	syncs.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	return partFile{name, part.Revision, sum.Sum32()}, err
}

// sweep removes the files that the manifest does not list. What it misses, the next sweep finds.
func (c *Checkpoint) sweep() {
	listed := map[string]bool{manifestFile: true}
	for _, part := range c.parts {
		listed[part.File] = true
	}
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
