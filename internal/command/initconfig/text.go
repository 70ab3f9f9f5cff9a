package initconfig

import (
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

const compassAdvice = "its values are compass points, which need kind = \"direction\"; to use it, remove the # from its lines"

// A Key is a line of a section. It has one value or a list of them.
type Key struct {
	Name   string
	Values []string
}

func key(name, value string) Key { return Key{name, []string{value}} }

func (k Key) equal(other Key) bool {
	return k.Name == other.Name && slices.Equal(k.Values, other.Values)
}

func (k Key) line() ([]byte, error) {
	values := make([]string, len(k.Values))
	for i, v := range k.Values {
		values[i] = strings.ReplaceAll(v, "${", "$${")
	}
	if len(values) == 1 && k.Name != "subjects" {
		return toml.Marshal(map[string]string{k.Name: values[0]})
	}
	return toml.Marshal(map[string][]string{k.Name: values})
}

// text returns the plan's sections, each after an empty line.
func (p plan) text() (string, error) {
	var text strings.Builder
	write := func(comment, header string, keys []Key) error {
		text.WriteString("\n" + comment + header + "\n")
		for _, k := range keys {
			line, err := k.line()
			if err != nil {
				return err
			}
			text.WriteString(comment + string(line))
		}
		return nil
	}
	if p.defaults != nil {
		if err := write("", "[defaults]", p.defaults); err != nil {
			return "", err
		}
	}
	for _, n := range p.networks {
		comment := ""
		if n.compass {
			comment, n.keys = "# ", append(n.keys, key("kind", "direction"))
		}
		if err := write(comment, "[[network]]", n.keys); err != nil {
			return "", err
		}
	}
	return text.String(), nil
}
