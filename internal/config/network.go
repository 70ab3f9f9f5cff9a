package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/spf13/pflag"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
)

func (c *Config) readNetworks(s *section) {
	defaults := readDefaults(s)
	tables, _ := s.take("network").([]map[string]any)
	if len(tables) == 0 {
		s.problem("network", "at least one is required, under [[network]] with two brackets")
	}
	for i, values := range tables {
		label := strconv.Itoa(i + 1)
		if name, ok := values["name"].(string); ok && networkName.MatchString(name) {
			label = name
		}
		defaults.readNetwork(s.loader, label, values, func(s *section) {
			s.require("name", "subjects", "sensors", "step")
			n := Network{Settings: readSettings(s), Subjects: readSubjects(s), Table: readTableOptions(s), file: s.file, keys: s.keys}
			set(s, "publish", &n.Publish, literalSubject)
			n.applyLocalSteps(s)
			n.Table.Rule = n.Settings.Rule()
			n.readFeed(s)
			c.Warnings = append(c.Warnings, n.readFiles(s)...)
			if s.checkHistories {
				history, warnings, problems := n.ReadHistory()
				c.suggest(s, &n, history)
				c.suggestLocalSteps(s, &n)
				c.Warnings, s.problems = append(c.Warnings, warnings...), append(s.problems, problems...)
			}
			if name := n.Settings.Name; name != "" && slices.ContainsFunc(c.Networks, func(other Network) bool {
				return strings.EqualFold(other.Settings.Name, name)
			}) {
				s.problem("name", "another network has this name")
			}
			c.Networks = append(c.Networks, n)
		})
	}
	defaults.nameNetworks(s.problems)
	c.markSharedMessages()
}

// A network's name is also that of a measurement and of a folder.
var networkName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`)

// readSettings reads what the engine is told. The step comes first, since defaults depend on it.
func readSettings(s *section) engine.Settings {
	given := len(s.values)
	step := engine.MaxStep // so that a wrong step makes no other key wrong
	s.duration("step", &step, engine.MinStep, engine.MaxStep)
	e := engine.Defaults("", step)
	set(s, "name", &e.Name, func(name string) (string, error) {
		if !networkName.MatchString(name) || strings.HasSuffix(name, engine.AsideSuffix) {
			return "", fmt.Errorf("%q must be up to 64 letters, digits and _ . -, begin with a letter or a digit, and not end in %s", name, engine.AsideSuffix)
		}
		return name, nil
	})
	s.duration("offset", &e.Grid.Offset, -step, step)
	e.Grid.Offset = (e.Grid.Offset + step) % step
	s.integer("lag", &e.Lag, 0, engine.MaxLag)
	s.duration("lateness", &e.Lateness, 0, engine.MaxStep)
	set(s, "kind", &e.Kind, imputer.ParseKind)
	e.SetKind(e.Kind)
	readAggregate(s, &e)
	s.integer("history_steps", &e.HistorySteps, 100, 1_000_000)
	set(s, "retrain_every", &e.RetrainEvery, timetext.Interval)
	s.integer("fits_per_step", &e.FitsPerStep, 1, sensor.MaxCount)
	s.integer("max_models", &e.MaxModels, 1, sensor.MaxCount)
	set(s, "interval_level", &e.Level, func(text string) (float64, error) {
		if level, _ := strconv.ParseFloat(text, 64); 0 < level && level < 1 {
			return level, nil
		}
		return 0, fmt.Errorf("%q is not between 0 and 1, like 0.9", text)
	})
	s.integer("revise_steps", &e.ReviseSteps, 0, engine.MaxReviseSteps)
	s.boolean("rewrite", &e.Rewrite)
	s.boolean("detect_faults", &e.DetectFaults)
	s.boolean("audit", &e.Audit)
	s.boolean("replace_suspect", &e.ReplaceSuspect)
	if cause := e.CheckReplaceSuspect(); cause != "" {
		s.inapplicable("replace_suspect", "%s", cause)
	}
	s.number("min", &e.Min)
	s.number("max", &e.Max)
	if e.Min > e.Max {
		s.problem("min", "is above max")
	}
	readValid(s, &e)
	set(s, "max_gap", &e.MaxGap, timetext.Interval)
	e.Uses = readUses(s)
	readHold(s, &e)
	readMethod(s, &e)
	if len(s.values) < given { // a default that had been read does not apply
		return readSettings(s)
	}
	return e
}

func readMethod(s *section, e *engine.Settings) {
	m, transfer := &e.Method, true
	oneOf(s, "method", &m.Name, imputer.Methods()...)
	oneOf(s, "kernel", &m.Kernel, imputer.Kernels()...)
	set(s, "rank", &m.Rank, wholeNumber)
	set(s, "horizon", &m.Horizon, wholeNumber)
	s.boolean("transfer", &transfer)
	m.Alone = !transfer
	s.each("levels", func(text string) error {
		bound, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number; list the levels' upper bounds, like [35, 75, 115]", text)
		}
		m.Levels = append(m.Levels, bound)
		return nil
	})
	for _, p := range m.Check(e.Lag) {
		s.problem(p.Key, "%s", p.Cause)
	}
	for _, p := range slices.Concat(m.Ignored(), e.CheckKind()) {
		s.inapplicable(p.Key, "%s", p.Cause)
	}
}

func wholeNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}

func readSubjects(s *section) (subjects []string) {
	if list, ok := s.values["subjects"].([]any); ok && len(list) == 0 {
		s.problem("subjects", "is empty")
	}
	s.each("subjects", func(subject string) error {
		if !server.IsValidSubject(subject) {
			return fmt.Errorf("%q is not a subject: words joined by dots, with * for any one and a last > for the rest", subject)
		}
		subjects = append(subjects, subject)
		return nil
	})
	return subjects
}

// readTableOptions reads a key for each of the flags that the file commands have.
func readTableOptions(s *section) table.Options {
	o := table.Options{InConfig: true}
	o.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Name == table.WhereFlag {
			return
		}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			s.each(table.Key(f.Name), list.Append)
		} else {
			s.parse(table.Key(f.Name), f.Value.Set)
		}
	})
	return o
}

// readFiles reads the sensor list, and the paths of the history.
func (n *Network) readFiles(s *section) (warnings Problems) {
	s.parse("sensors", func(path string) (err error) {
		if path == "" {
			return errors.New("is empty")
		}
		n.Sensors, err = table.ReadSensors(s.resolve(path), n.Table)
		n.Table.Sensors, n.SensorsFile = n.Sensors, s.resolve(path)
		for _, warning := range table.SensorWarnings(s.resolve(path), n.Sensors) {
			warnings = append(warnings, Problem{s.file, s.place("sensors"), warning.Error()})
		}
		return err
	})
	warnings = append(warnings, n.readExclusions(s)...)
	if err := n.Settings.Check(n.Sensors); err != nil {
		s.problem("method", "%v", err)
	}
	s.each("history", func(path string) error {
		switch {
		case path == "":
		case n.History == "":
			n.History = s.resolve(path)
		default:
			n.MoreHistory = append(n.MoreHistory, s.resolve(path))
		}
		return nil
	})
	return warnings
}

// ReadHistory reads the network's history file. The table is nil if there is none, or if there are problems.
func (n *Network) ReadHistory() (history *table.Table, warnings, problems Problems) {
	if n.History == "" {
		return nil, nil, nil
	}
	history, err := append(table.Paths{n.History}, n.MoreHistory...).Read(n.Table)
	if err != nil {
		return nil, nil, Problems{{n.file, n.place("history"), err.Error()}}
	}
	if g, err := history.Grid(); err == nil && g.Step > n.Settings.Grid.Step {
		history.Warnings = append(history.Warnings, fmt.Errorf("its rows are %s apart, so it leaves most steps empty", timetext.FormatDuration(g.Step)))
	}
	if warning := history.CheckAsHistory(n.Settings.Grid); warning != nil {
		history.Warnings = append(history.Warnings, warning)
	}
	for _, warning := range history.Warnings {
		warnings = append(warnings, Problem{n.file, n.place("history"), warning.Error()})
	}
	return history, warnings, nil
}

// Receives reports whether a message on subject is for this network.
func (n *Network) Receives(subject string) bool {
	return slices.ContainsFunc(n.Subjects, func(pattern string) bool { return server.SubjectMatchesFilter(subject, pattern) })
}

// literalSubject reads a subject to publish on. An empty one is none.
func literalSubject(text string) (string, error) {
	if text != "" && (!server.IsValidSubject(text) || strings.ContainsAny(text, "*>") || text[0] == '$') {
		return "", fmt.Errorf("%q must be words joined by dots, without * or >, and not begin with $", text)
	}
	return text, nil
}
