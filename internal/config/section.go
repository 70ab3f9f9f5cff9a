package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"ekmcd/internal/input/timetext"
)

// A section is a TOML table being read. Each method reads one key into a field, leaves the field
// alone if the key is absent or wrong, and records what is wrong. A key that nothing reads is unknown.
type section struct {
	*loader
	keys
	values map[string]any
	known  []string
}

func (s *section) problem(key, format string, args ...any) {
	if p := (Problem{s.file, s.place(key), fmt.Sprintf(format, args...)}); !slices.Contains(s.problems, p) {
		s.problems = append(s.problems, p)
	}
}

func (s *section) has(key string) bool { return s.values[key] != nil }

func (s *section) take(key string) any {
	s.known = append(s.known, key)
	return s.values[key]
}

func (s *section) require(keys ...string) {
	for _, key := range keys {
		if !s.has(key) {
			s.problem(key, "is required")
		}
	}
}

// exclusive allows at most one of some keys.
func (s *section) exclusive(keys ...string) {
	if given := slices.DeleteFunc(keys, func(key string) bool { return !s.has(key) }); len(given) > 1 {
		s.problem(given[1], "cannot be set together with %s", given[0])
	}
}

// needs allows a key only together with another.
func (s *section) needs(key, other string) {
	if s.has(key) && !s.has(other) {
		s.problem(key, "needs %s too", other)
	}
}

// table reads a nested table, which may be absent.
func (s *section) table(key string, read func(*section)) {
	values, ok := s.take(key).(map[string]any)
	if !ok && s.has(key) {
		s.problem(key, "must be a table, such as [%s]", key)
	}
	s.read(s.place(key)+".", values, read)
}

// parse passes a key's value to use, as text with its variables expanded.
func (s *section) parse(key string, use func(text string) error) {
	if value := s.take(key); value != nil {
		s.parseValue(key, value, use)
	}
}

// each passes the items of a list to add. A single value is a list of one.
func (s *section) each(key string, add func(text string) error) {
	items, ok := s.take(key).([]any)
	if !ok && s.has(key) {
		items = []any{s.values[key]}
	}
	for _, item := range items {
		s.parseValue(key, item, add)
	}
}

func (s *section) parseValue(key string, value any, use func(string) error) {
	var text string
	var err error
	switch v := value.(type) {
	case string:
		text, err = s.expand(v)
	case int64, float64, bool:
		text = fmt.Sprint(v)
	default:
		err = errors.New("must be one value, such as text in quotation marks or a number")
	}
	if err == nil {
		err = use(text)
	}
	if err != nil {
		s.problem(key, "%v", err)
	}
}

var variable = regexp.MustCompile(`\$\$\{|\$\{(\w+)(:-[^}]*)?\}`)

// expand replaces ${NAME} and ${NAME:-default} from the environment, and $${ by ${.
func (l *loader) expand(text string) (expanded string, err error) {
	expanded = variable.ReplaceAllStringFunc(text, func(match string) string {
		m := variable.FindStringSubmatch(match)
		if m[1] == "" {
			return "${"
		}
		value, ok := os.LookupEnv(m[1])
		if !ok {
			value, ok = l.variables[m[1]]
		}
		if !ok && m[2] == "" {
			err = fmt.Errorf("the environment variable %s is not set", m[1])
		}
		return cmp.Or(value, strings.TrimPrefix(m[2], ":-"))
	})
	return expanded, err
}

// set reads a key with a parser, and stores the result unless there is an error.
func set[T any](s *section, key string, field *T, parse func(string) (T, error)) {
	s.parse(key, func(text string) error {
		v, err := parse(text)
		if err == nil {
			*field = v
		}
		return err
	})
}

func oneOf[T ~string](s *section, key string, field *T, choices ...T) {
	set(s, key, field, func(text string) (T, error) {
		choice := T(strings.ToLower(text))
		if !slices.Contains(choices, choice) {
			return "", fmt.Errorf("%q is not one of %q", text, choices)
		}
		return choice, nil
	})
}

func (s *section) text(key string, field *string) {
	set(s, key, field, func(text string) (string, error) { return text, nil })
}

func (s *section) integer(key string, field *int, least, most int) {
	set(s, key, field, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
		}
		return n, nil
	})
}

func (s *section) number(key string, field *float64) {
	set(s, key, field, func(text string) (float64, error) {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(v) {
			return 0, fmt.Errorf("%q is not a number", text)
		}
		return v, nil
	})
}

func (s *section) boolean(key string, field *bool) {
	set(s, key, field, func(text string) (bool, error) {
		v, err := strconv.ParseBool(text)
		if err != nil {
			return false, fmt.Errorf("%q is not true or false", text)
		}
		return v, nil
	})
}

func (s *section) duration(key string, field *time.Duration, least, most time.Duration) {
	set(s, key, field, func(text string) (time.Duration, error) {
		d, err := timetext.Duration(text)
		if err == nil && (d < least || d > most) {
			err = fmt.Errorf("%s is not from %s to %s", text, timetext.FormatDuration(least), timetext.FormatDuration(most))
		}
		return d, err
	})
}

// path is the parser of a path that is required.
func (s *section) path(text string) (string, error) {
	if text == "" {
		return "", errors.New("is empty")
	}
	return s.resolve(text), nil
}

// optional lets a parser take the empty text, which means none.
func optional(parse func(string) (string, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		if text == "" {
			return "", nil
		}
		return parse(text)
	}
}

// readable reads the path of a file that must be there. An empty one is none.
func (s *section) readable(key string, field *string) {
	set(s, key, field, optional(func(text string) (string, error) {
		_, err := s.readQuietly(text)
		return s.resolve(text), err
	}))
}

// secret reads a key, or the file named by the key with _file added.
func (s *section) secret(key string, field *Secret) {
	s.exclusive(key, key+"_file")
	set(s, key, field, func(text string) (Secret, error) { return NewSecret(text), nil })
	set(s, key+"_file", field, func(path string) (Secret, error) {
		data, err := s.readQuietly(path)
		text := strings.TrimSpace(string(data))
		if err == nil && text == "" {
			err = fmt.Errorf("%s is empty", s.resolve(path))
		}
		return NewSecret(text), err
	})
}

// readQuietly keeps the path out of its error, since a secret is easily given in place of its file.
func (l *loader) readQuietly(path string) ([]byte, error) {
	data, err := os.ReadFile(l.resolve(path))
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("must be the path of a file: %w", cause.Err)
	}
	return data, err
}

func (l *loader) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.dir, path)
}

// refuseUnknown reports the keys that nothing has read.
func (s *section) refuseUnknown() {
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if slices.Contains(s.known, key) {
			continue
		}
		distanceTo := func(known string) int { return levenshtein.ComputeDistance(strings.ToLower(key), known) }
		nearest := slices.MinFunc(s.known, func(a, b string) int { return distanceTo(a) - distanceTo(b) })
		if distanceTo(nearest) <= 1+len(nearest)/4 {
			s.problem(key, "unknown key; did you mean %s?", nearest)
		} else {
			s.problem(key, "unknown key")
		}
	}
}
