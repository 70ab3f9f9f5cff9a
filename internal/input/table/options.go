package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ekmcd/internal/input/timetext"
	"ekmcd/internal/input/valuetext"
	"ekmcd/internal/sensor"
)

// Options say how to read a file where that is ambiguous. The zero value suits a clean file.
// [Options.Flags] describes the fields that users set.
type Options struct {
	Delimiter  string
	Decimal    string
	Missing    []string
	Zone       *time.Location // nil: UTC
	LocalSteps bool
	TimeFormat string

	ZoneColumn, RepairTimes string

	IDColumn, LatColumn, LonColumn, XColumn, YColumn string
	Attributes                                       []string

	TimeColumn                []string
	SensorColumn, ValueColumn string
	QuantityColumn, Quantity  string
	IgnoreColumns             []string
	IgnoreUnlisted            bool
	KeepLast                  bool

	Values valuetext.Options
	Where  map[string]string // only the rows with these values in these columns are read

	Sensors  []sensor.Sensor // if set, a table of readings may name only these
	Rule     sensor.Rule     // a reading that breaks it is left out, with a warning
	InConfig bool            // messages name configuration keys instead of flags
	InWith   bool            // the table is one of --with, whose kind is not set by --kind
}

// Time formats besides the orders of a date.
const (
	unixTime  = "unix"
	excelTime = "excel"
)

// Flags returns the options as flags that set o. With _ for -, they are also configuration keys.
func (o *Options) Flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("table", pflag.ContinueOnError)
	f.SortFlags = false
	oneOf := func(field *string, name, usage string, choices ...string) {
		f.Func(name, usage, func(text string) error {
			if !slices.Contains(choices, text) {
				return fmt.Errorf("%q is not one of %q", text, choices)
			}
			*field = text
			return nil
		})
	}
	f.Func("timezone", "the `zone` of times that carry no offset (default UTC)", func(name string) (err error) {
		o.Zone, err = timetext.Zone(name)
		return err
	})
	f.BoolVar(&o.LocalSteps, "local-steps", false, "group readings into steps by that zone's clocks, such as its days (default: by UTC)")
	oneOf(&o.TimeFormat, "time-format", "the `format` of times: ymd, dmy, mdy, unix or excel", "ymd", "dmy", "mdy", unixTime, excelTime)
	f.StringVar(&o.ZoneColumn, "zone-column", "", "the `column` that gives each row's zone or offset")
	oneOf(&o.RepairTimes, "repair-times", "the `fault` to repair in the times: swapped-dates, 12-hour, midnight or none", swappedDates, twelveHour, oldMidnight, noRepair)
	oneOf(&o.Delimiter, "delimiter", "the `character` between cells: , ; | or tab", ",", ";", "|", "tab")
	oneOf(&o.Decimal, "decimal", "the decimal `mark`: point or comma", string(point), string(comma))
	f.StringSliceVar(&o.Missing, "missing", nil, "more `markers` that mean no reading, such as -999")
	f.StringSliceVar(&o.Values.AcceptFlags, "accept-flags", nil, "the quality `flags` of good readings; a value with another is no reading")
	f.StringVar(&o.Values.FlagColumn, "flag-column", "", "the `column` of quality flags, if it has no usual name")
	oneOf((*string)(&o.Values.BelowLimit), "below-limit", "the `value` of a result under the detection limit, such as <0.5: missing, zero, half or limit",
		string(valuetext.AsMissing), string(valuetext.AsZero), string(valuetext.AsHalf), string(valuetext.AsLimit))
	f.StringVar(&o.Values.Unit, "unit", "", "the `unit` of the readings; a value in another is no reading")
	f.StringVar(&o.IDColumn, "id-column", "", "the sensor list's `column` of ids, by name or number")
	f.StringVar(&o.LatColumn, "lat-column", "", "its `column` of latitudes")
	f.StringVar(&o.LonColumn, "lon-column", "", "its `column` of longitudes")
	f.StringVar(&o.XColumn, "x-column", "", "its `column` of metres east")
	f.StringVar(&o.YColumn, "y-column", "", "its `column` of metres north")
	f.StringSliceVar(&o.Attributes, "attributes", nil, "its numeric `columns` that explain how sites differ, such as elevation")
	f.StringSliceVar(&o.TimeColumn, "time-column", nil, "the readings' `column` of times, or several: date,hour or year,month,day")
	f.StringVar(&o.SensorColumn, "sensor-column", "", "a long table's `column` of sensor ids, or several to join: state,site")
	f.StringVar(&o.ValueColumn, "value-column", "", "a long table's `column` of values")
	f.Func(WhereFlag, "read only the rows that meet a `condition`, COLUMN=VALUE; it may be repeated", o.addCondition)
	f.StringVar(&o.Quantity, "quantity", "", "in a table of several quantities, read only the rows with this `name`")
	f.StringVar(&o.QuantityColumn, "quantity-column", "", "the `column` that has those names")
	f.StringSliceVar(&o.IgnoreColumns, "ignore-columns", nil, "`columns` of readings to pass over")
	f.BoolVar(&o.IgnoreUnlisted, "ignore-unlisted", false, "pass over sensors that are not in the sensor list")
	f.BoolVar(&o.KeepLast, "keep-last", false, "of two values for one sensor and time, keep the later row's")
	return f
}

// WhereFlag is the one flag whose configuration key is a table, which the caller puts in [Options.Where].
const WhereFlag = "where"

func (o *Options) addCondition(text string) error {
	column, value, ok := strings.Cut(text, "=")
	if _, repeated := o.Where[column]; !ok || column == "" || repeated {
		return errors.New("write COLUMN=VALUE, such as parameter=pm25, once for each column")
	}
	if o.Where == nil {
		o.Where = map[string]string{}
	}
	o.Where[column] = value
	return nil
}

// Key returns the configuration key of one of the flags.
func Key(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

// name returns an option as the user would write it.
func (o *Options) name(flag string) string {
	if o.InConfig {
		return Key(flag)
	}
	return "--" + flag
}
