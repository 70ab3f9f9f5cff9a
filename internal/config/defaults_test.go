package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sharedKeys = "sensors = 'sensors.csv'\nstep = '1h'\nsubjects = ['in']\n"

func named(name, keys string) string { return "[[network]]\nname = '" + name + "'\n" + keys + "\n" }

func TestDefaultsAreAsIfWrittenWhereTheyApply(t *testing.T) {
	write := folder(t)
	for _, c := range []struct{ defaults, own, same string }{
		{"lag = 4\nvalid = [0, 9]", "lag = 1", "lag = 1\nvalid = [0, 9]"},
		{"where = {a = 'b'}\nhold = '2h'", "where = {c = 'd'}\nhold = 'off'", "where = {c = 'd'}"},
		{"time_path = 't'\nsensor_path = 'id'", "format = 'influx'", "format = 'influx'\nsensor_path = 'id'"},
		{"sensor_path = 'id'", "sensor_token = 1", "sensor_token = 1"},
		{"sensor_token = 1", "sensor_path = 'id'", "sensor_path = 'id'"},
		{"rank = 3", "method = 'idw'", "method = 'idw'"},
		{"max = 9\naggregate = 'max'\nlevels = [1, 2]", "kind = 'direction'", "kind = 'direction'"},
		{"hold = '2h'", "kind = 'counter'", "kind = 'counter'"},
		{"hold = '2h'", "kind = 'amount'", "kind = 'amount'"},
	} {
		got := mustLoad(t, write("[defaults]\n"+sharedKeys+c.defaults+"\n"+named("a", c.own))).Networks[0]
		want := mustLoad(t, write(named("a", sharedKeys+c.same))).Networks[0]
		got.keys = want.keys
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%+v:\n got %+v %+v\nwant %+v %+v", c, got, got.Decoder, want, want.Decoder)
		}
	}
}

func TestProblemsNameTheDefaultOrTheNetwork(t *testing.T) {
	_, err := Load(folder(t)("[defaults]\n" + sharedKeys + "lagg = 1\nhorizon = 2\nwhere = {a = []}\n" +
		named("a", "valid = [1]") + named("b", "lag = 1\nkind = 'amount'\nhold = '1h'")))
	problems, _ := errors.AsType[Problems](err)
	var got []string
	for _, p := range problems {
		got = append(got, strings.TrimPrefix(p.String(), p.File+": "))
	}
	want := []string{
		"network[a].valid: must be two numbers, the least and the greatest value, such as -60, 60",
		"defaults.where.a: must be one value, such as text in quotation marks or a number",
		"defaults.lagg: unknown key; did you mean lag?",
		"network[b].hold: does not apply to an amount or a sum, which would be counted again at every step",
		"defaults.horizon: is 2, not from 0 to the lag, 1, which reaches the present (for network b)",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestADefaultUsesNamesOnlyTheNetworksThatCanBeUsed(t *testing.T) {
	write := folder(t)
	networks := named("a", "") + named("b", "valid = [0, 9]") + named("c", "step = '1d'")
	var got []string
	for _, n := range mustLoad(t, write("[defaults]\n"+sharedKeys+"uses = ['a', 'b', 'c']\n"+networks)).Networks {
		for _, used := range n.Settings.Uses {
			got = append(got, fmt.Sprint(n.Settings.Name, " uses ", used.Name, used.Valid))
		}
	}
	if diff := cmp.Diff([]string{"a uses b{0 9}", "b uses a{0 0}"}, got); diff != "" {
		t.Error(diff)
	}
	_, err := Load(write("[defaults]\n" + sharedKeys + "uses = ['d']\n" + networks))
	if problems, _ := errors.AsType[Problems](err); len(problems) != 1 || problems[0].Key != "defaults.uses" {
		t.Errorf("got %v", err)
	}
}
