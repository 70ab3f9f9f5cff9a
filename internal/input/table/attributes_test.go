package table

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ekmcd/internal/sensor"
)

func TestAttributes(t *testing.T) {
	for _, c := range []struct{ rows, names, want string }{
		{"a;1;2;310,5;0\nb;2;3;;4", "elevation,Coast", "[[310.5 0] [NaN 4]]"},
		{"a;1;2;85;0\nb;2;3;mq;4", "elevation,coast", "[[85 0] [NaN 4]]"},
		{"a;1;2;310;0", "height", `--attributes: there is no column "height"`},
		{"a;1;2;high;0", "elevation", `sensor "a": its elevation is "high", not a number`},
		{"a;1;2;1e300;0", "elevation", "not a number up to"},
		{"a;1;2;310;0", "coast,coast", "twice"},
	} {
		path := filepath.Join(t.TempDir(), "sensors.csv")
		if err := os.WriteFile(path, []byte("id;lat;lon;elevation;coast\n"+c.rows+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		sensors, err := ReadSensors(path, Options{Attributes: strings.Split(c.names, ","), Missing: []string{"85", "0", "mq"}})
		if got := fmt.Sprint(sensor.AttributeTable(sensors), err); !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, not %s", c.rows, got, c.want)
		}
	}
}
