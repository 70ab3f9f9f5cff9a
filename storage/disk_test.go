package storage_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ekmcd/storage"
)

func TestFileDropsAnIncompleteLine(t *testing.T) {
	const whole = `m,sensor=a value=2,lower=1,upper=3,imputed=true,method="ekmc",suspect=false,expected=2,excluded=false 1398904200000000000` + "\n"
	for _, before := range []string{"", whole} {
		file := storage.File{Path: filepath.Join(t.TempDir(), "points.lp")}
		check(t, os.WriteFile(file.Path, []byte(before+"m,sensor="+strings.Repeat("x", 5000)), 0o600))
		check(t, file.Write(t.Context(), []storage.Point{estimated("m", "a", 0, 2)}))
		got, err := os.ReadFile(file.Path)
		check(t, err)
		same(t, string(got), before+whole)
	}
}

func openState(t *testing.T, path string) *storage.StateDir {
	t.Helper()
	state, err := storage.OpenStateDir(path)
	check(t, err)
	t.Cleanup(func() { state.Close() })
	return state
}

func part(name string, revision uint64, content string) storage.Part {
	return storage.Part{Name: name, Revision: revision, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}}
}

// load returns the named parts of a checkpoint, as a new process finds them.
func load(t *testing.T, c *storage.Checkpoint, names ...string) (contents []string) {
	t.Helper()
	check(t, c.Load(t.Context()))
	for _, name := range names {
		r, err := c.Open(name)
		check(t, err)
		content, err := io.ReadAll(r)
		check(t, errors.Join(err, r.Close()))
		contents = append(contents, string(content))
	}
	return contents
}

func files(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.checkpoint", pattern))
	check(t, err)
	return paths
}

func TestCheckpointIsReplacedWhole(t *testing.T) {
	dir := t.TempDir()
	state := openState(t, dir)
	const network = "../a/b"
	c := state.Checkpoint(network)
	same(t, errors.Is(c.Load(t.Context()), storage.ErrNoCheckpoint), true)
	check(t, c.Save(t.Context(), []storage.Part{part("a", 0, "a1"), part("b", 1, "b1"), part("c", 1, "c1"), part("d", 1, "d1")}))

	failing := storage.Part{Name: "b", Write: func(io.Writer) error { return io.ErrShortWrite }}
	same(t, errors.Is(c.Save(t.Context(), []storage.Part{part("a", 0, "lost"), failing}), io.ErrShortWrite), true)
	c = state.Checkpoint(network)
	same(t, load(t, c, "a", "b", "c", "d"), []string{"a1", "b1", "c1", "d1"})
	same(t, len(files(t, dir, "*")), 5)

	check(t, c.Save(t.Context(), []storage.Part{part("a", 0, "a2"), part("b", 1, "not written"), part("c", 2, "c2")}))
	same(t, load(t, state.Checkpoint(network), "a", "b", "c"), []string{"a2", "b1", "c2"})
	same(t, len(files(t, dir, "*")), 4)
}

func TestDamageIsFoundAndSetAside(t *testing.T) {
	overwrite := func(path string) error { return os.WriteFile(path, []byte("contend"), 0o600) }
	truncate := func(path string) error { return os.Truncate(path, 3) }
	noFile := func(path string) error { return os.WriteFile(path, []byte(`{"a":{"revision":1}}`), 0o600) }
	for _, damage := range []struct {
		file string
		do   func(string) error
	}{{"a.*", overwrite}, {"a.*", os.Remove}, {"a.*", truncate}, {"manifest.json", overwrite}, {"manifest.json", truncate}, {"manifest.json", noFile}} {
		dir := t.TempDir()
		c := openState(t, dir).Checkpoint("n")
		check(t, c.Save(t.Context(), []storage.Part{part("a", 1, "content")}))
		check(t, damage.do(files(t, dir, damage.file)[0]))
		same(t, errors.Is(c.Load(t.Context()), storage.ErrDamaged), true)

		aside, err := c.SetAside(t.Context())
		check(t, err)
		_, err = os.Stat(filepath.Join(aside, "manifest.json"))
		check(t, err)
		check(t, c.Save(t.Context(), []storage.Part{part("a", 1, "rebuilt")}))
		same(t, load(t, c, "a"), []string{"rebuilt"})
	}
}

func TestAPartThatTheManifestLacksIsDamage(t *testing.T) {
	c := openState(t, t.TempDir()).Checkpoint("n")
	check(t, c.Save(t.Context(), []storage.Part{part("a", 1, "content")}))
	_, err := c.Open("b")
	same(t, errors.Is(err, storage.ErrDamaged) && errors.Is(err, os.ErrNotExist), true)
}

func TestAReadErrorIsNotDamage(t *testing.T) {
	for _, pattern := range []string{"a.*", "manifest.json"} {
		dir := t.TempDir()
		c := openState(t, dir).Checkpoint("n")
		check(t, c.Save(t.Context(), []storage.Part{part("a", 1, "content")}))
		path := files(t, dir, pattern)[0]
		check(t, errors.Join(os.Remove(path), os.Mkdir(path, 0o700))) // reading a directory fails, even for root
		if err := c.Load(t.Context()); err == nil || errors.Is(err, storage.ErrDamaged) {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func TestStateDirRefusals(t *testing.T) {
	dir := t.TempDir()
	refused := func(cause string) {
		t.Helper()
		if _, err := storage.OpenStateDir(dir); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	first := openState(t, dir)
	refused("in use by another ekmcd")
	check(t, first.Close())
	format := filepath.Join(dir, "format")
	check(t, os.WriteFile(format, []byte("1\n"), 0o600))
	check(t, openState(t, dir).Close())
	if text, err := os.ReadFile(format); err != nil || string(text) != "2\n" {
		t.Errorf("a directory of format 1 is marked %q, which the first release would not refuse: %v", text, err)
	}
	check(t, os.WriteFile(format, []byte("3\n"), 0o600))
	refused(`says "3", and this ekmcd reads formats 1 and 2`)
}
