package config

import (
	"fmt"
	"slices"
	"strings"
)

// Receives reports whether a message on subject is for this network.
func (n *Network) Receives(subject string) bool {
	return slices.ContainsFunc(n.Subjects, func(pattern string) bool { return matches(pattern, subject) })
}

func matches(pattern, subject string) bool {
	for {
		want, patternRest, patternGoesOn := strings.Cut(pattern, ".")
		got, subjectRest, subjectGoesOn := strings.Cut(subject, ".")
		switch {
		case want == ">":
			return true
		case want != "*" && want != got:
			return false
		case !patternGoesOn || !subjectGoesOn:
			return patternGoesOn == subjectGoesOn
		}
		pattern, subject = patternRest, subjectRest
	}
}

// validSubject reports whether NATS would take pattern as a subscription's subject.
func validSubject(pattern string) bool {
	tokens := strings.Split(pattern, ".")
	return !strings.ContainsAny(pattern, " \t\r\n") && !slices.Contains(tokens, "") && !slices.Contains(tokens[:len(tokens)-1], ">")
}

// literalSubject reads a subject to publish on. An empty one is none.
func literalSubject(text string) (string, error) {
	if text != "" && (!validSubject(text) || strings.ContainsAny(text, "*>") || text[0] == '$') {
		return "", fmt.Errorf("%q must be words joined by dots, without * or >, and not begin with $", text)
	}
	return text, nil
}
