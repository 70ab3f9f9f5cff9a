package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A Unit says where a systemd unit keeps its files. A command that runs outside the unit reads
// the unit's configuration through it, to get the variables and secrets that the daemon gets.
type Unit struct {
	Dir      string // holds config.toml, the file environment and the folder credentials
	StateDir string
}

// File returns the path of the unit's configuration.
func (u Unit) File() string { return filepath.Join(u.Dir, "config.toml") }

// Load is the function [Load], with the unit's variables if the file is in the unit's folder.
func (u Unit) Load(path string) (*Config, error) { return u.loader(path).load() }

// Check is the function [Check], with the unit's variables if the file is in the unit's folder.
func (u Unit) Check(path string) (*Config, error) { return u.CheckText(path, nil) }

// CheckText is [Unit.Check] for a text that is yet to be written to the file.
func (u Unit) CheckText(path string, text []byte) (*Config, error) {
	l := u.loader(path)
	l.checkHistories, l.text = true, text
	return l.load()
}

// LoadHTTP is like [Unit.Load], but reads only the section http, and so needs no secret.
func (u Unit) LoadHTTP(path string) (HTTP, error) {
	l, http := u.loader(path), Defaults().HTTP
	values, err := l.parseFile()
	if err != nil {
		return HTTP{}, Problems{{File: path, Cause: err.Error()}}
	}
	(&section{loader: l, values: values}).table("http", http.read)
	if len(l.problems) > 0 {
		return HTTP{}, append(l.warnings, l.problems...)
	}
	return http, nil
}

func (u Unit) loader(path string) *loader {
	l := &loader{file: path}
	if !sameFile(filepath.Dir(path), u.Dir) {
		return l
	}
	environment := filepath.Join(u.Dir, "environment")
	data, err := os.ReadFile(environment)
	if cause, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrNotExist) {
		l.warnings = Problems{{File: environment, Cause: cause.Err.Error() + ", so its variables are not set; run the command as root"}}
	}
	l.variables = parseEnvironment(string(data))
	l.variables["STATE_DIRECTORY"] = u.StateDir
	l.variables["CREDENTIALS_DIRECTORY"] = filepath.Join(u.Dir, "credentials")
	return l
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// The syntax of systemd's EnvironmentFile. It is not that of a shell or of a .env file: nothing
// is expanded, a comment needs a line of its own, and quotation marks count only at the start of a value.
const (
	quotedText = `'[^']*'|"(?:[^"\\]|\\.)*"`
	plainText  = `(?:[ \t]*(?:[^\\\s]|\\.))*`
)

var (
	assignment   = regexp.MustCompile(`(?ms)^[ \t]*(\w+)[ \t]*=((?:[ \t]*(?:` + quotedText + `))*)[ \t]*(` + plainText + `)`)
	quotedPiece  = regexp.MustCompile(`(?s)` + quotedText)
	quotedEscape = regexp.MustCompile("\\\\(?:\n|([\"\\\\`$]))")
	plainEscape  = regexp.MustCompile(`\\(?:\n|(.))`)
)

// parseEnvironment returns the variables of an EnvironmentFile. Like systemd, it skips the lines that set none.
func parseEnvironment(text string) map[string]string {
	variables := map[string]string{}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		name, quoted, plain := match[1], match[2], match[3]
		var value strings.Builder
		for _, piece := range quotedPiece.FindAllString(quoted, -1) {
			inner := piece[1 : len(piece)-1]
			if piece[0] == '"' {
				inner = quotedEscape.ReplaceAllString(inner, "$1")
			}
			value.WriteString(inner)
		}
		variables[name] = value.String() + plainEscape.ReplaceAllString(plain, "$1")
	}
	return variables
}
