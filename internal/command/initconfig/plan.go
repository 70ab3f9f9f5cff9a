package initconfig

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"ekmcd/imputer"
	"ekmcd/internal/config"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
	"ekmcd/window"
)

// A plan is what is to be written.
type plan struct {
	defaults []Key
	networks []network
	subject  string
	warnings config.Problems
}

// A network is a quantity of the user's files.
type network struct {
	name     string
	files    table.Paths
	field    string // of a message
	quantity table.Quantity
	grid     window.Grid
	compass  bool // it cannot be read without a kind, which is for the user to set
	keys     []Key
}

// plan finds the networks and their keys. Existing is the configuration that they are added to, if any.
func (r Request) plan(existing []byte) (p plan, err error) {
	var old struct {
		Defaults map[string]toml.Primitive
	}
	if r.Add {
		if _, err := r.Unit.Load(r.Out); err != nil {
			return p, err
		}
		if err := toml.Unmarshal(existing, &old); err != nil {
			return p, err
		}
	}
	hasDefault := func(key string) bool { _, ok := old.Defaults[key]; return ok }
	if p.networks, err = r.findNetworks(&p.warnings); err != nil {
		return p, err
	}
	several, prefix := len(p.networks) > 1, "sensors."+p.networks[0].name
	if several {
		prefix = "sensors." + cmp.Or(r.Name, "stations")
	}
	for i := range p.networks {
		n := &p.networks[i]
		n.keys, n.field = []Key{key("name", n.name)}, "value"
		if !hasDefault("subjects") {
			n.keys, p.subject = append(n.keys, key("subjects", prefix+".>")), prefix+".in"
		}
		if several || hasDefault("subjects") {
			n.keys, n.field = append(n.keys, key("value_path", n.name)), n.name
		}
		n.keys = slices.Concat(n.keys, r.fileKeys(*n, hasDefault), r.Keys)
		if several && !slices.ContainsFunc(r.Keys, func(k Key) bool { return k.Name == "uses" }) {
			n.keys = append(n.keys, Key{"uses", p.usable(*n, !r.Add)})
		}
	}
	if several && !r.Add {
		p.moveSharedKeys()
	}
	return p, nil
}

// fileKeys returns the keys that describe a network's files. It also overrides the defaults that would describe others.
func (r Request) fileKeys(n network, hasDefault func(key string) bool) []Key {
	keys := []Key{key("sensors", r.relative(r.Sensors)), key("step", timetext.FormatDuration(n.grid.Step))}
	add := func(name, value string, needed bool) {
		if (needed || hasDefault(name)) && !slices.ContainsFunc(r.Keys, func(k Key) bool { return k.Name == name }) {
			keys = append(keys, key(name, value))
		}
	}
	add("offset", timetext.FormatDuration(n.grid.Offset), n.grid.Offset != 0)
	local := n.grid.Zone() != time.UTC
	add("local_steps", strconv.FormatBool(local), local)
	if len(n.files) == 0 {
		add("history", "", false)
		return keys
	}
	selected := n.quantity.Select(table.Options{})
	history := Key{Name: "history"}
	for _, file := range n.files {
		history.Values = append(history.Values, r.relative(file))
	}
	keys = append(keys, history)
	add("value_column", selected.ValueColumn, selected.ValueColumn != "")
	add("quantity", selected.Quantity, selected.Quantity != "")
	return keys
}

// usable returns the names of the networks on n's grid, as many as one may use.
// With n itself, the list is the same for all, and can be a default.
func (p plan) usable(n network, asDefault bool) []string {
	names := []string{}
	for _, other := range p.networks {
		if !other.compass && (asDefault || other.name != n.name && other.grid == n.grid) {
			names = append(names, other.name)
		}
	}
	return names[:min(len(names), engine.MaxUses)]
}

// moveSharedKeys makes a default of each key that is the same in every network.
func (p *plan) moveSharedKeys() {
	for _, k := range slices.Clone(p.networks[0].keys) {
		if slices.ContainsFunc(p.networks, func(n network) bool { return !slices.ContainsFunc(n.keys, k.equal) }) {
			continue
		}
		p.defaults = append(p.defaults, k)
		for i := range p.networks {
			p.networks[i].keys = slices.DeleteFunc(p.networks[i].keys, k.equal)
		}
	}
}

// findNetworks returns a network for each quantity of each file, with its name and its grid.
func (r Request) findNetworks(warnings *config.Problems) (networks []network, err error) {
	if r.Table.Sensors, err = table.ReadSensors(r.Sensors, r.Table); err != nil {
		return nil, err
	}
	if len(r.Readings) == 0 {
		return []network{{name: cmp.Or(r.Name, "readings"), grid: window.Grid{Step: r.Step}}}, nil
	}
	for _, files := range r.tables() {
		file := files[0]
		quantities, leftOut, err := table.Quantities(file, r.Table)
		if err != nil {
			return nil, err
		}
		if len(leftOut) > 0 {
			*warnings = append(*warnings, config.Problem{File: file, Cause: fmt.Sprintf(
				"no network was made of the columns %.40q, which hold text or describe the site or the time; to add one, use --add with --value-column", leftOut)})
		}
		if len(quantities) == 0 {
			quantities = []table.Quantity{{Name: r.Table.ValueColumn}}
		}
		for _, q := range quantities {
			n := network{files: files, quantity: q, name: freeName(cmp.Or(q.Name, table.BaseName(file)), networks)}
			if n.grid, err = r.grid(files, q); err != nil {
				return nil, err
			}
			n.compass = q.Compass && r.Table.Rule.Kind != imputer.Direction
			networks = append(networks, n)
		}
	}
	if len(networks) == 1 && (r.Name != "" || !r.Add) {
		networks[0].name = cmp.Or(r.Name, "readings")
	}
	if !slices.ContainsFunc(networks, func(n network) bool { return !n.compass }) {
		return nil, fmt.Errorf("%s has only compass points; set --kind to direction", r.Readings[0])
	}
	return networks, nil
}

// tables returns the files as the parts of one table, if they look so, and else each as a table of its own.
func (r Request) tables() []table.Paths {
	if len(r.Readings) > 1 {
		first := table.Quantity{Name: r.Table.ValueColumn}
		if quantities, _, _ := table.Quantities(r.Readings[0], r.Table); len(quantities) > 0 { // findNetworks reports an error
			first = quantities[0]
		}
		if r.Readings.AreParts(r.options(first)) {
			return []table.Paths{r.Readings}
		}
	}
	return slices.Collect(slices.Chunk(r.Readings, 1))
}

// options returns those that read one quantity.
func (r Request) options(q table.Quantity) table.Options {
	options := q.Select(r.Table)
	if q.Compass {
		options.Rule.Kind = imputer.Direction
	}
	return options
}

func (r Request) grid(files table.Paths, q table.Quantity) (window.Grid, error) {
	readings, err := files.Read(r.options(q))
	switch {
	case err != nil:
		return window.Grid{}, err
	case r.Step != 0:
		return readings.LastingGrid(readings.GridOf(r.Step)), nil
	}
	grid, err := readings.Grid()
	if err != nil {
		return grid, err
	}
	return readings.LastingGrid(grid), nil
}

var (
	unitOrDot = regexp.MustCompile(`\s*[(\[].*|\.`)
	notInName = regexp.MustCompile(`[^\pL\pN]+`)
)

// freeName makes a network's name of a quantity's, such as pm25 of "PM2.5 (µg/m³)". It differs from those taken, and from a message's other fields.
func freeName(quantity string, taken []network) string {
	base := strings.Trim(notInName.ReplaceAllString(unitOrDot.ReplaceAllString(strings.ToLower(quantity), ""), "_"), "_")
	base = fmt.Sprintf("%.56s", cmp.Or(base, "readings")) // which leaves room for a number
	name := base
	for i := 2; name == "sensor" || name == "time" || slices.ContainsFunc(taken, func(n network) bool { return n.name == name }); i++ {
		name = fmt.Sprintf("%s_%d", base, i)
	}
	return name
}

// relative returns a path from the configuration's folder if the file is within it, and else an absolute one.
func (r Request) relative(path string) string {
	path, _ = filepath.Abs(path)
	folder, _ := filepath.Abs(filepath.Dir(r.Out))
	return strings.TrimPrefix(path, folder+string(filepath.Separator))
}
