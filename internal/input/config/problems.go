package config

import "strings"

// A Problem is one thing wrong with a configuration.
type Problem struct {
	File  string
	Key   string // empty if the file as a whole is at fault
	Cause string
}

func (p Problem) String() string {
	if p.Key == "" {
		return p.File + ": " + p.Cause
	}
	return p.File + ": " + p.Key + ": " + p.Cause
}

// Problems is everything wrong with a configuration. It prints one to a line.
type Problems []Problem //nolint:errname // it holds warnings too

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}
