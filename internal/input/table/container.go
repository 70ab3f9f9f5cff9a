package table

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// MaxFileSize is the size in bytes of the largest file that is read, and of the text that gzip may expand to.
const MaxFileSize = 2 << 30

// GzipExtension ends the name of a compressed file. One that is read is known by its contents instead.
const GzipExtension = ".gz"

const gzipSignature = "\x1f\x8b"

// otherFormats are those that are not read, each with the bytes that mark it.
var otherFormats = []struct {
	offset          int
	signature, name string
}{
	{0, "PK\x03\x04", "a zip archive or an xlsx or ods workbook"},
	{0, "\xd0\xcf\x11\xe0", "an xls workbook"},
	{4, "1AY&SY", "compressed with bzip2"},
	{0, "\xfd7zXZ", "compressed with xz"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd"},
	{0, "7z\xbc\xaf", "a 7z archive"},
	{0, "PAR1\x15", "a Parquet table"},
	{257, "ustar\x00", "a tar archive"},
	{257, "ustar  \x00", "a tar archive"},
	{0, gzipSignature, "compressed with gzip twice"},
}

// BaseName returns a file's name without its folder and extension: pond for data/pond.csv.gz.
func BaseName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), GzipExtension)
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxFileSize {
		return nil, fmt.Errorf("the file is larger than %d GiB; split it by time", MaxFileSize>>30)
	}
	return os.ReadFile(path)
}

// unpack expands gzip, and refuses the other formats by name.
func unpack(data []byte) (_ []byte, err error) {
	if bytes.HasPrefix(data, []byte(gzipSignature)) {
		if data, err = gunzip(data, MaxFileSize); err != nil {
			return nil, err
		}
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(data[min(format.offset, len(data)):], []byte(format.signature)) {
			return nil, fmt.Errorf("the file is not text, but %s; unpack it, or save it as CSV. Of packed files, only gzip is read", format.name)
		}
	}
	return data, nil
}

// gunzip expands the data twice. The first pass only counts, so that text over the limit takes no memory.
func gunzip(data []byte, limit int64) ([]byte, error) {
	expand := func(to io.Writer) (int64, error) {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return 0, err
		}
		return io.Copy(to, io.LimitReader(reader, limit+1))
	}
	size, err := expand(io.Discard)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the gzip file is truncated; download or copy it again")
	case err != nil:
		return nil, fmt.Errorf("the gzip file is corrupt (%w); download or copy it again", err)
	case size > limit:
		return nil, fmt.Errorf("the gzip file expands to more than %d GiB, which is the size limit; split it by time", limit>>30)
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead)) // with less to spare, the buffer would double at the end
	_, err = expand(text)
	return text.Bytes(), err
}
