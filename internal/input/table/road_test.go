package table

import (
	"fmt"
	"strings"
	"testing"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
)

func TestPlacesOnRoads(t *testing.T) {
	gasm := engine.Settings{Method: imputer.Method{Name: "gasm"}}
	for _, e := range []example{
		{"metres", "", "id,x,y,road,along\na,0,0,east,0\nb,5,900,East,640.5", "east 0, east 640.5"},
		{"kilometres", "", "id;lat;lon;km\na;52,1;13,1;1,250\nb;52,2;13,2;2", " 1250,  2000"},
		{"a unit in brackets", "", "id,x,y,Chainage (km)\na,0,0,1.5\nb,1,1,12+340", " 1500,  12340"},
		{"miles", "", "id,x,y,milepost\na,0,0,1\nb,1,1,0", " 1609.344,  0"},
		{"a line", "", "id,lat,lon\na,52,13\nb,52.0101,13.01\nc,52.02,13.02", " -,  -,  -"},
		{"two lines", "", "id,x,y,road\na,0,0,n\nb,0,900,n\nc,900,0,e\nd,500,0,e", "n -, n -, e -, e -"},
		{"no line", "", "id,x,y\na,0,0\nb,900,0\nc,500,100", "the sensors are not on a straight line"},
		{"no number", "", "id,x,y,km\na,0,0,1\nb,1,1,exit 4", `sensor "b" has no number`},
		{"either mark", "", "id;x;y;km\na;0;0;1\nb;1;1;1,250", `sensor "b" has no number`},
		{"a given mark", "--decimal comma", "id;x;y;km\na;0;0;1\nb;1;1;1,250", " 1000,  1250"},
		{"a road each", "", "id,x,y,road\na,0,0,High St\nb,1,1,Low St", `sensor "a" is alone on road "high st"`},
	} {
		s, err := e.csvFile(t)
		if err != nil {
			t.Fatal(err)
		}
		sensors, err := readSensors(s)
		if err != nil || (engine.Settings{}).Check(sensors) != nil {
			t.Fatalf("%s: the list does not serve the default method: %v", e.name, err)
		}
		if err := gasm.Check(sensors); err != nil {
			if !strings.Contains(err.Error(), e.want) {
				t.Errorf("%s: %v; want %s", e.name, err, e.want)
			}
			continue
		}
		var places []string
		for _, s := range sensors {
			if s.HasAlong {
				places = append(places, fmt.Sprint(s.Road, " ", s.Along))
			} else {
				places = append(places, s.Road+" -")
			}
		}
		if got := strings.Join(places, ", "); got != e.want {
			t.Errorf("%s: %q, want %q", e.name, got, e.want)
		}
	}
}
