package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/imputer"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
)

// inputFlags gives a command that reads a sensor list and a table the flags that all such commands
// have. own adds the command's own, which its help lists straight after the files.
func inputFlags(cmd *cobra.Command, in *batch.Input, own func(*pflag.FlagSet)) {
	in.Settings = engine.Defaults(cmd.Name(), time.Hour)
	s, f := &in.Settings, cmd.Flags()
	f.SortFlags = false
	f.StringVar(&in.Sensors, "sensors", "", "the `file` that lists the sensors: id, lat, lon")
	filesFlag(f, &in.Readings, "readings", "the `file` of readings, wide or long")
	own(f)
	f.Func("with", "a `file` of another quantity at the same sites, to estimate from; KIND=FILE unless continuous; may be repeated", func(text string) error {
		in.With = append(in.With, batch.ParseWith(text))
		return nil
	})
	f.StringVar(&in.Exclusions, "exclusions", "", "a `file` of periods whose readings count as gaps: sensor, from, to, reason")
	f.Func("kind", "the `kind` of quantity: continuous, amount, counter or direction (default continuous)", func(name string) error {
		kind, err := imputer.ParseKind(name)
		s.SetKind(kind)
		return err
	})
	f.Func("valid", "the `range` of valid readings, like -60,60; others count as gaps", func(text string) (err error) {
		s.Valid, err = sensor.ParseRange(strings.Split(text, ","))
		return err
	})
	durationFlag(f, &s.Hold, timetext.Interval, "hold", "for sensors that report on change: the `duration` for which a reading stands")
	f.IntVar(&s.Lag, "lag", s.Lag, "how many `steps` before and after an estimate its model sees")
	f.Float64Var(&s.Level, "level", s.Level, "the `share` of true values that lower and upper should enclose")
	f.Float64Var(&s.Min, "min", s.Min, "the least `value` that an estimate may have")
	f.Float64Var(&s.Max, "max", s.Max, "the greatest `value` that an estimate may have")
	f.BoolVar(&s.DetectFaults, "detect-faults", s.DetectFaults, "neither learn nor estimate from stuck, spiking and drifting sensors")
	f.StringVar(&s.Method.Kernel, "kernel", "", "the kernel's `name`: "+strings.Join(imputer.Kernels(), ", ")+" (default: the method's own)")
	f.IntVar(&s.Method.Rank, "rank", 0, "the most `factors` that a completion keeps (default: left to the method)")
	f.IntVar(&s.Method.Horizon, "horizon", 0, "make live estimates so many `steps` early, up to --lag")
	f.BoolVar(&s.Method.Alone, "no-transfer", false, "have ekmc learn a short history alone, without borrowing from the neighbours'")
	f.Func("step", "the `duration` of a step (default: inferred from the times)", func(text string) (err error) {
		if in.Step, err = timetext.Duration(text); err == nil && (in.Step < engine.MinStep || in.Step > engine.MaxStep) {
			return fmt.Errorf("it is not from %s to %s", engine.MinStep, timetext.FormatDuration(engine.MaxStep))
		}
		return err
	})
	f.AddFlagSet(in.Table.Flags())
}

func durationFlag(f *pflag.FlagSet, value *time.Duration, parse func(string) (time.Duration, error), name, usage string) {
	f.Func(name, usage, func(text string) (err error) {
		*value, err = parse(text)
		return err
	})
}

func methodFlag(f *pflag.FlagSet, m *imputer.Method) {
	f.StringVar(&m.Name, "method", m.Name, "the method's `name`: "+strings.Join(imputer.Methods(), ", "))
}

func levelsFlag(f *pflag.FlagSet, m *imputer.Method) {
	f.Float64SliceVar(&m.Levels, "levels", nil, "the upper `bounds` of ordinal levels, like 35,75,115")
	f.Lookup("levels").DefValue = ""
}

// checkInput returns what is wrong with the flags of inputFlags, methodFlag and levelsFlag.
func checkInput(in batch.Input) error {
	s := in.Settings
	least, greatest := s.Bounds()
	switch {
	case s.Lag < 0 || s.Lag > engine.MaxLag:
		return usagef("--lag is %d, not from 0 to %d", s.Lag, engine.MaxLag)
	case !(0 < s.Level && s.Level < 1):
		return usagef("--level is %v, not between 0 and 1 like 0.9", s.Level)
	case !(s.Min <= s.Max):
		return usagef("--min is %v, above --max", s.Min)
	case s.CheckHold() != "":
		return usagef("--hold %s", s.CheckHold())
	case least > greatest:
		return usagef("--valid has no value between --min and --max")
	}
	if problems := slices.Concat(s.Method.Check(s.Lag), s.Method.Ignored(), s.CheckKind()); len(problems) > 0 {
		return usagef("--%s %s", strings.Replace(problems[0].Key, "transfer", "no-transfer", 1), problems[0].Cause)
	}
	return nil
}
