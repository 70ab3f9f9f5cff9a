package doctest

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^):]+)\)`) // relative ones only
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// sourcePath matches a path from the top of the repository, in backquotes or as the argument of a go command.
	sourcePath = regexp.MustCompile("(?:`| \\./)((?:\\.ci|cmd|compose|docs|grafana|imputer|internal|packaging|pipeline|storage|systemd|window)/[\\w./-]*)[` \n]")
	testName   = regexp.MustCompile("`(Test\\w+)`")
	pagePath   = regexp.MustCompile(`docs/[\w/-]+\.md`)
)

// files returns the repository's files that have one of some extensions.
func files(t *testing.T, extensions ...string) (paths []string) {
	t.Helper()
	check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "dist", "tutorial"}, entry.Name()) {
			return fs.SkipDir
		}
		if slices.Contains(extensions, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, h := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range files(t, ".md") {
		for _, l := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(read(t, page), ""), -1) {
			file, anchor, _ := strings.Cut(l[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if !exists(target) || anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to %s, which does not exist", page, l[1])
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	readme := read(t, root+"/README.md")
	for _, page := range files(t, ".md") {
		if name := strings.TrimPrefix(page, root+"/"); strings.HasPrefix(name, "docs/") && !strings.Contains(readme, "("+name+")") {
			t.Errorf("README.md does not link to %s", name)
		}
	}
}

func TestWhatThePagesAndTheSourceSayOfEachOtherExists(t *testing.T) {
	var source strings.Builder
	for _, file := range files(t, ".go", ".toml", ".yaml", ".service", ".html") {
		text := read(t, file)
		source.WriteString(text)
		for _, page := range pagePath.FindAllString(text, -1) {
			if !exists(filepath.Join(root, page)) {
				t.Errorf("%s names %s, which does not exist", file, page)
			}
		}
	}
	for _, page := range files(t, ".md") {
		text := read(t, page)
		for _, path := range sourcePath.FindAllStringSubmatch(text, -1) {
			if !exists(filepath.Join(root, strings.TrimSuffix(path[1], "..."))) {
				t.Errorf("%s names %s, which does not exist", page, path[1])
			}
		}
		for _, name := range testName.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(source.String(), "func "+name[1]+"(") {
				t.Errorf("%s names %s, which does not exist", page, name[1])
			}
		}
	}
}

func TestThePathOfAReadingNamesRealFunctions(t *testing.T) {
	rows := regexp.MustCompile("(?m)^\\| \\d+ \\|.*\\| (`.*`) \\| `(.*)` \\|$").FindAllStringSubmatch(read(t, root+"/docs/architecture.md"), -1)
	if len(rows) == 0 {
		t.Fatal("the page has no table of functions")
	}
	for _, row := range rows {
		for name := range strings.SplitSeq(row[1], ", ") {
			receiver, method, _ := strings.Cut(strings.Trim(name, "`"), ".")
			if !strings.Contains(read(t, filepath.Join(root, row[2])), receiver+") "+method+"(") {
				t.Errorf("%s has no %s", row[2], name)
			}
		}
	}
}
