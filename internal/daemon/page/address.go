package page

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// parameters are all that an address can have. Users keep addresses, so a name must keep its meaning.
var parameters = []string{"network", "search", "state", "sort", "page", "sensor", "from", "to", "last"}

// An address is the query of a view, without empty values.
type address map[string]string

func parseAddress(query string) (address, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("the address cannot be read: %w", err)
	}
	a := address{}
	for name := range values {
		if !slices.Contains(parameters, name) {
			return nil, fmt.Errorf("the address has “%s”, which is none of %s", name, strings.Join(parameters, ", "))
		}
		a.set(name, values.Get(name))
	}
	return a, nil
}

// Get returns a parameter's value, or "".
func (a address) Get(name string) string { return a[name] }

func (a address) set(name, value string) {
	a[name] = value
	if value == "" {
		delete(a, name)
	}
}

// With returns a link to the same view with some parameters changed. It takes names and values in turn.
func (a address) With(changes ...string) string {
	changed := maps.Clone(a)
	for pair := range slices.Chunk(changes, 2) {
		changed.set(pair[0], pair[1])
	}
	values := url.Values{}
	for name, value := range changed {
		values.Set(name, value)
	}
	return "?" + values.Encode()
}

// link returns a link to a network's view. It takes further names and values in turn.
func link(network string, more ...string) string { return address{"network": network}.With(more...) }
