package evaluate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ekmcd/imputer"
)

const all = "all"

// A Candidate is a method to evaluate.
type Candidate struct {
	Method, Kernel string // an empty kernel is the method's own
	Optional       bool   // whether to skip it if it cannot serve the network, instead of failing
}

// String returns "method" or "method:kernel".
func (c Candidate) String() string { return strings.TrimSuffix(c.Method+":"+c.Kernel, ":") }

func (c Candidate) apply(m imputer.Method) imputer.Method {
	m.Name, m.Kernel = c.Method, c.Kernel
	return m
}

// Candidates returns what the entries name, each once. An entry is a method or "all", with or
// without ":kernel" or ":all". One without is crossed with the kernels, if the method takes any.
func Candidates(entries, kernels []string) ([]Candidate, error) {
	wanted, err := expand(kernels, "kernel", imputer.Kernels())
	if err != nil {
		return nil, err
	}
	var found []Candidate
	for _, entry := range entries {
		more, err := parseEntry(entry, wanted)
		if err != nil {
			return nil, err
		}
		for _, c := range more {
			if i := slices.IndexFunc(found, func(f Candidate) bool { return f.String() == c.String() }); i >= 0 {
				found[i].Optional = found[i].Optional && c.Optional
			} else {
				found = append(found, c)
			}
		}
	}
	if len(wanted) > 0 && !slices.ContainsFunc(found, func(c Candidate) bool { return c.Kernel != "" }) {
		return nil, errors.New("none of these methods takes a kernel")
	}
	return found, nil
}

func parseEntry(entry string, kernels []string) (found []Candidate, err error) {
	name, kernel, paired := strings.Cut(entry, ":")
	optional := strings.TrimSpace(name) == all
	methods, err := expand([]string{name}, "method", imputer.Methods())
	if err != nil {
		return nil, err
	}
	if paired {
		if kernels, err = expand([]string{kernel}, "kernel", imputer.Kernels()); err != nil {
			return nil, err
		}
		if !optional && !takesKernel(methods[0]) {
			return nil, fmt.Errorf("%s takes no kernel", methods[0])
		}
	}
	for _, method := range methods {
		if len(kernels) == 0 || !takesKernel(method) {
			found = append(found, Candidate{method, "", optional})
			continue
		}
		for _, kernel := range kernels {
			found = append(found, Candidate{method, kernel, optional})
		}
	}
	return found, nil
}

// expand checks names against those that are known, for which "all" stands.
func expand(names []string, kind string, known []string) (found []string, err error) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		switch {
		case name == all:
			found = append(found, known...)
		case slices.Contains(known, name):
			found = append(found, name)
		case name == "":
			return nil, fmt.Errorf("a %s's name is empty; give all, or some of %s", kind, strings.Join(known, ", "))
		default:
			return nil, fmt.Errorf("the %s %q is not all, or one of %s", kind, name, strings.Join(known, ", "))
		}
	}
	return found, nil
}

func takesKernel(method string) bool {
	return imputer.Method{Name: method, Kernel: imputer.Kernels()[0]}.Ignored() == nil
}

// TakesRank reports whether the candidate has factors whose number can be limited.
func (c Candidate) TakesRank() bool { return imputer.Method{Name: c.Method, Rank: 1}.Ignored() == nil }
