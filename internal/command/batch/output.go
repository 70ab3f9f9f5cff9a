package batch

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"ekmcd/internal/input/table"
)

// WriteWhole writes a file atomically. If the file cannot be made, or is one of the inputs, it fails before calling write.
// A file whose name ends in .gz is compressed.
func (in Input) WriteWhole(path string, stdout io.Writer, write func(io.Writer) error) error {
	if path == "-" {
		return write(stdout)
	}
	if strings.HasSuffix(path, table.GzipExtension) {
		write = compressed(write)
	}
	if existing, err := os.Stat(path); err == nil {
		if !existing.Mode().IsRegular() {
			return writeDevice(path, write)
		}
		inputs := slices.Concat(table.Paths{in.Sensors, in.Exclusions}, in.Readings, in.Train, in.OtherFiles)
		for _, with := range in.With {
			inputs = append(inputs, with.Path)
		}
		for _, input := range inputs {
			if sameFile(input, path) {
				return fmt.Errorf("%s is also an input, and would be lost; choose another file", path)
			}
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }()
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func compressed(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		packer := gzip.NewWriter(w)
		if err := write(packer); err != nil {
			return err
		}
		return packer.Close()
	}
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// writeDevice writes to a pipe or a device, which must not be replaced.
func writeDevice(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
