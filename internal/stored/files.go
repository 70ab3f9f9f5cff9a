package stored

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"time"
)

const (
	// blockSize is about how many bytes of a file one entry of its index describes.
	blockSize = 128 << 10
	// maxLine is far longer than any line of ekmcd's.
	maxLine = 1 << 20
	// timeDigits is the length of a time in nanoseconds, from September 2001 on.
	timeDigits = 19
)

// Files is a [Reader] of files of line protocol: the one that [ekmcd/storage.File] writes, and those that it was rotated to.
// They count in the order of their newest points. The daemon may go on appending; what it adds is not read.
type Files []string

// Points reads the files twice. A line can revise a point of any age, so the first pass notes which times each
// block of lines holds. Then each page is made of the blocks that have a part in it.
func (paths Files) Points(ctx context.Context, q Query) iter.Seq2[Point, error] {
	return paged(func(each func([]Point) bool) error {
		var files []*indexedFile
		for _, path := range paths {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			indexed, err := index(ctx, file)
			if err != nil {
				return err
			}
			files = append(files, indexed)
		}
		slices.SortStableFunc(files, func(a, b *indexedFile) int { return cmp.Compare(a.newest, b.newest) })

		page := newPage(q)
		for from := nextTime(files, q.From); from.Before(q.To); {
			to := q.pageEnd(from, cmp.Or(len(q.Sensors), q.NetworkSize))
			for _, file := range files {
				err := file.addTo(ctx, page, from.UnixNano(), to.UnixNano())
				if err != nil {
					return err
				}
			}
			if !each(page.take()) {
				break
			}
			from = nextTime(files, to)
		}
		return nil
	})
}

// An indexedFile knows where the lines of each time are.
type indexedFile struct {
	*os.File
	blocks []block
	newest int64
}

// A block is a run of whole lines.
type block struct {
	offset, size   int64
	firstLine      int
	oldest, newest int64 // of its lines' times
}

func index(ctx context.Context, file *os.File) (*indexedFile, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file on disk; points cannot be read from a folder or a pipe", file.Name())
	}
	f := &indexedFile{File: file, newest: math.MinInt64}
	lines := bufio.NewReaderSize(io.LimitReader(file, info.Size()), maxLine)
	for number, offset := 1, int64(0); ctx.Err() == nil; number++ {
		raw, err := lines.ReadSlice('\n')
		line, last := trimmed(raw), errors.Is(err, io.EOF)
		nanos, timed := timeOf(line)
		switch {
		case number == 1 && bytes.HasPrefix(raw, []byte("\x1f\x8b")):
			return nil, fmt.Errorf("%s is compressed; unpack it with gunzip", file.Name())
		case number == 1 && (bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff"))):
			return nil, fmt.Errorf("%s is in UTF-16; save it as UTF-8", file.Name())
		case bytes.ContainsRune(line, '\r'):
			return nil, fmt.Errorf("%s:%d: lines end in a carriage return alone; save the file with line feeds", file.Name(), number)
		case errors.Is(err, bufio.ErrBufferFull):
			return nil, fmt.Errorf("%s:%d: the line is longer than %d bytes", file.Name(), number, maxLine)
		case err != nil && !last:
			return nil, err
		case last && (!timed || len(line)-1-bytes.LastIndexByte(line, ' ') < timeDigits) && number > 1:
			return f, nil // the line is being written, or a crash cut it short
		case !timed && len(line) > 0:
			return nil, fmt.Errorf("%s:%d: not line protocol that ends in a time: %.80q", file.Name(), number, line)
		}
		if len(f.blocks) == 0 || f.blocks[len(f.blocks)-1].size >= blockSize {
			f.blocks = append(f.blocks, block{offset: offset, firstLine: number, oldest: math.MaxInt64, newest: math.MinInt64})
		}
		b := &f.blocks[len(f.blocks)-1]
		b.size, offset = b.size+int64(len(raw)), offset+int64(len(raw))
		if timed {
			b.oldest, b.newest, f.newest = min(b.oldest, nanos), max(b.newest, nanos), max(f.newest, nanos)
		}
		if last {
			return f, nil
		}
	}
	return nil, ctx.Err()
}

// trimmed returns a line without what an editor may have put around it. That of a comment is empty.
func trimmed(line []byte) []byte {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if bytes.HasPrefix(line, []byte("#")) {
		return nil
	}
	return line
}

// nextTime returns the first time, from a given one on, at which the files may have a point.
func nextTime(files []*indexedFile, from time.Time) time.Time {
	next := int64(math.MaxInt64)
	for _, f := range files {
		for _, b := range f.blocks {
			if b.newest >= from.UnixNano() {
				next = min(next, max(b.oldest, from.UnixNano()))
			}
		}
	}
	return time.Unix(0, next)
}

// addTo gives a page the file's lines from one time up to another, in the file's order.
func (f *indexedFile) addTo(ctx context.Context, page *page, from, to int64) error {
	var text []byte
	for _, b := range f.blocks {
		if b.newest < from || b.oldest >= to {
			continue
		}
		text = slices.Grow(text[:0], int(b.size))[:b.size]
		_, err := f.ReadAt(text, b.offset)
		if err != nil || ctx.Err() != nil {
			return fmt.Errorf("reading %s: %w", f.Name(), cmp.Or(err, ctx.Err()))
		}
		number := b.firstLine
		for line := range bytes.Lines(text) {
			line = trimmed(line)
			if nanos, timed := timeOf(line); timed && from <= nanos && nanos < to {
				err = page.add(line, nanos)
			}
			if err != nil {
				return fmt.Errorf("%s:%d: %w", f.Name(), number, err)
			}
			number++
		}
	}
	return nil
}
