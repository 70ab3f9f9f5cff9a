package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
	"ekmcd/window"
)

func networkWith(name, keys string) string {
	if !strings.Contains(keys, "step =") {
		keys += "\nstep = '1h'"
	}
	if !strings.Contains(keys, "subjects =") {
		keys += "\nsubjects = '" + name + ".*'"
	}
	return fmt.Sprintf("[[network]]\nname = %q\nsensors = 'sensors.csv'\n%s\n", name, keys)
}

func TestNetworksMayUseEachOther(t *testing.T) {
	c := mustLoad(t, folder(t)(networkWith("x", "uses = ['z', 'y']")+networkWith("y", "uses = 'x'\naggregate = 'max'")+networkWith("z", "kind = 'direction'")))
	x, y := c.Networks[0], c.Networks[1]
	want := []engine.Used{{Name: "y", Aggregate: window.Max}, {Name: "z", Kind: imputer.Direction, Aggregate: window.CircularMean}}
	if !slices.Equal(x.Settings.Uses, want) || !slices.Equal(x.AllSubjects(), []string{"x.*", "y.*", "z.*"}) {
		t.Errorf("x uses %v, from %v", x.Settings.Uses, x.AllSubjects())
	}
	if got := y.AllSubjects(); !slices.Equal(got, []string{"y.*", "x.*"}) { // and not what x uses in turn
		t.Errorf("y reads %v", got)
	}
}

func TestAWrongUsesIsExplained(t *testing.T) {
	others := networkWith("y", "") + networkWith("slow", "step = '2h'") + networkWith("shifted", "offset = '30m'")
	for uses, want := range map[string]string{
		"'w'":        `no network is named "w"; the others are ["y" "slow" "shifted"]`,
		"'x'":        `"x" is this network itself`,
		"['y', 'y']": `"y" is listed twice`,
		"'slow'":     "network slow has step 2h, and this one 1h",
		"'shifted'":  "network shifted has offset 30m",
	} {
		if _, err := Load(folder(t)(networkWith("x", "uses = "+uses) + others)); err == nil || !strings.Contains(err.Error(), "network[x].uses: "+want) {
			t.Errorf("uses = %s: %v", uses, err)
		}
	}
}

func TestTooManyUsesAreRefused(t *testing.T) {
	var names, networks []string
	for i := range engine.MaxUses + 1 {
		names, networks = append(names, fmt.Sprintf("'y%d'", i)), append(networks, networkWith(fmt.Sprint("y", i), ""))
	}
	load := func(count int) error {
		_, err := Load(folder(t)(networkWith("x", "uses = ["+strings.Join(names[:count], ",")+"]") + strings.Join(networks, "")))
		return err
	}
	if most, more := load(engine.MaxUses), load(engine.MaxUses+1); most != nil || more == nil || !strings.Contains(more.Error(), "at most 8 others") {
		t.Errorf("at the limit: %v; beyond it: %v", most, more)
	}
}

func TestAShardsSubjectsIncludeTheUsedNetworks(t *testing.T) {
	for keys, want := range map[string]string{
		"sensor_token = 2":                     "[[x.a.* y.a]]",
		"sensor_token = 2\nsubjects = 'x.*.*'": "[[x.a.* x.a.*]]",
		"sensor_token = 3\nsubjects = 'x.*.*'": "[]",
		"":                                     "[]",
	} {
		x := mustLoad(t, folder(t)(networkWith("x", "uses = 'y'\nsensor_token = 2\nsubjects = 'x.*.*'")+networkWith("y", keys))).Networks[0]
		if got := fmt.Sprint(x.AllSubjectsOf(x.Sensors)); got != want {
			t.Errorf("%q: got %s, want %s", keys, got, want)
		}
	}
}
