package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
)

// A File appends points to a file of line protocol. It is safe for concurrent use.
// As in InfluxDB, the last line for a sensor and time is the one that counts.
type File struct {
	Path string

	mu sync.Mutex
}

// Write appends the points and syncs them to disk.
// It opens the file each time, so the file can be rotated by renaming it.
func (f *File) Write(_ context.Context, points []Point) error {
	var rejected RejectedError
	lines := encode(points, &rejected)

	f.mu.Lock()
	defer f.mu.Unlock()
	file, err := os.OpenFile(f.Path, os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	if err := errors.Join(appendLines(file, lines), file.Close()); err != nil {
		return err
	}
	return rejected.orNil()
}

// appendLines writes after the file's last whole line, over any line that a crash or a full disk cut short.
func appendLines(file *os.File, lines []byte) error {
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	for block := make([]byte, os.Getpagesize()); end > 0; {
		tail := block[:min(end, int64(len(block)))]
		end -= int64(len(tail))
		if _, err := file.ReadAt(tail, end); err != nil {
			return err
		}
		if i := bytes.LastIndexByte(tail, '\n'); i >= 0 {
			end += int64(i) + 1
			break
		}
	}
	if err := file.Truncate(end); err != nil {
		return err
	}
	if _, err := file.WriteAt(lines, end); err != nil {
		return err
	}
	return file.Sync()
}
