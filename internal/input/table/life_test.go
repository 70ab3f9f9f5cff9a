package table

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTheLifeOfASensor(t *testing.T) {
	const endless = "0001-01-01T00 0001-01-01T00 "
	for _, c := range []struct{ flags, columns, cells, want, warning string }{
		{"", "installed,retired,cadence", "2025-03-01,2026-01-31 13:00,10m", "2025-03-01T00 2026-01-31T13 10m0s", ""},
		{"", "installed,retired,cadence", ",,", endless + "0s", ""},
		{"", "installed,retired,cadence,hidden", "2025-03-01", "2025-03-01T00 0001-01-01T00 0s", ""},
		{"--timezone Europe/Berlin", "Start Date,end_date", "1.7.2025,2026-01-01T00:00:00Z", "2025-06-30T22 2026-01-01T00 0s", ""},
		{"", "Date opened,Date closed", "03/04/2025,25/04/2025", "2025-04-03T00 2025-04-26T00 0s", ""},
		{"--timezone Europe/Berlin", "installed,retired", "2025-10-26,2025-10-26", "2025-10-25T22 2025-10-26T23 0s", ""},
		{"--timezone America/Santiago", "installed", "2025-09-07", "2025-09-07T04 0001-01-01T00 0s", ""}, // a day without a midnight
		{"", "installed", "2025-01-01 12:00 EST", "2025-01-01T17 0001-01-01T00 0s", ""},
		{"--time-format mdy", "commissioned,decommissioned", "03/04/2025,present", "2025-03-04T00 0001-01-01T00 0s", ""},
		{"", "valid_from,valid_to", "1767225600,9999-12-31", "2026-01-01T00 0001-01-01T00 0s", ""},
		{"", "interval (min)", "10", endless + "10m0s", ""},
		{"", "reporting_interval_s", "600", endless + "10m0s", ""},
		{"", "frequency", "3-hourly", endless + "3h0m0s", ""},
		{"", "frequency", "Daily", endless + "24h0m0s", ""},
		{"", "every", "PT1H30M", endless + "1h30m0s", ""},
		{"", "every", "15 minutes", endless + "15m0s", ""},
		{"", "every", "00:10:00", endless + "10m0s", ""},

		{"", "installed", "03/04/2025", endless + "0s", "write the year first"},
		{"", "installed,cadence", "yes,1h", endless + "1h0m0s", `installed is "yes", not a time`},
		{"", "installed", "2019", endless + "0s", "not a time"},
		{"", "installed,retired", "2025-03-01,2025-02-28", endless + "0s", "not after the sensor was installed"},
		{"", "frequency", "868 MHz", endless + "0s", "not a duration"},
		{"", "interval", "10", endless + "0s", "not a duration"},
		{"", "interval", "P1M", endless + "0s", "not a duration"},
		{"", "interval", "-5m", endless + "0s", "not a duration"},
		{"", "interval", "99999999999999999999 days", endless + "0s", "not a duration"},
	} {
		var o Options
		path := filepath.Join(t.TempDir(), "s.csv")
		if err := o.Flags().Parse(strings.Fields(c.flags)); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("id,lat,lon,"+c.columns+"\na,50,8,"+c.cells+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		list, err := ReadSensors(path, o)
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		life, warnings := list[0].Life, SensorWarnings(path, list)
		hour := func(t time.Time) string { return t.Format("2006-01-02T15") }
		got := fmt.Sprint(hour(life.Installed), " ", hour(life.Retired), " ", life.Cadence)
		if got != c.want || (len(warnings) == 0) != (c.warning == "") || !strings.Contains(fmt.Sprint(warnings), c.warning) {
			t.Errorf("%+v: %s, %v", c, got, warnings)
		}
	}
}
