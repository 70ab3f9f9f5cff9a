package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/config"
)

func TestInitWritesAConfigurationThatFitsTheFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"s.csv":      "id;lat;lon\n001;52,5;13,4\n002;52,6;13,5\n",
		`"${x}".csv`: "time;001;002\n01.02.2024 00:10;1,5;-999\n01.02.2024 00:40;mq;2\n01.02.2024 01:10;3;4\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	init := func(more ...string) (int, string) {
		var out strings.Builder
		args := []string{"init", "--sensors", "s.csv", "--readings", `"${x}".csv`, "--missing", "mq,-999", "--time-format", "dmy", "--timezone", "Europe/Berlin", "--keep-last"}
		return execute(t.Context(), append(args, more...), nil, &out, &out), out.String()
	}

	if code, out := init("--name", "no spaces"); code == 0 || !strings.Contains(out, "name") {
		t.Errorf("a bad name: exit %d, %s", code, out)
	}
	if code, out := init("--name", "air"); code != 0 {
		t.Fatalf("exit %d: %s", code, out)
	}
	c, err := config.Load("config.toml")
	if err != nil {
		t.Fatal(err)
	}
	n := c.Networks[0]
	if g := n.Settings.Grid; g.Step != 30*time.Minute || g.Offset != 10*time.Minute || n.Sensors[0].ID != "001" ||
		n.Table.Zone.String() != "Europe/Berlin" || len(n.Table.Missing) != 2 || !n.Table.KeepLast || !n.Receives("sensors.air.in") {
		t.Errorf("network %+v", n)
	}
	if code, out := init(); code == 0 || !strings.Contains(out, "exists") {
		t.Errorf("a second time: exit %d, %s", code, out)
	}
}
