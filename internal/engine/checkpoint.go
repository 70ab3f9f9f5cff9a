package engine

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// ErrOtherGrid says that a checkpoint was made with another step or offset, so that none of it applies.
var ErrOtherGrid = errors.New("the checkpoint has another step or offset")

// root is the part that names the others.
type root struct {
	State  state
	Blocks map[string]map[int64]uint64 // of each history and of the closed steps, with their revisions
}

// blocks hold steps that are saved a few at a time. [window.History] documents the methods.
type blocks interface {
	Blocks() map[int64]uint64
	SaveBlock(to io.Writer, number int64) error
	LoadBlock(from io.Reader, number int64, revision uint64) error
}

func (e *Engine) histories() map[string]blocks {
	return map[string]blocks{"closed": e.window, "history": e.history, "recent": e.recent, "blank": e.blank}
}

// results returns the fits that have one, whether in effect or pending.
func (e *Engine) results() []*fit {
	fits := append([]*fit{e.Survey}, e.Pending...)
	for i := range e.Sensors {
		fits = append(fits, e.Sensors[i].Model)
	}
	return slices.DeleteFunc(fits, func(f *fit) bool { return f == nil || f.Empty })
}

func (f *fit) partName() string {
	if f.Sensor == wholeNetwork {
		return fmt.Sprintf("survey-%d", f.Serial)
	}
	return fmt.Sprintf("model-%d", f.Serial)
}

func blockName(history string, number int64) string { return fmt.Sprintf("%s-%d", history, number) }

func (e *Engine) parts() []storage.Part {
	r := root{e.state, map[string]map[int64]uint64{}}
	parts := []storage.Part{
		{Name: "engine", Write: func(w io.Writer) error { return gob.NewEncoder(w).Encode(r) }},
		{Name: "window", Write: e.window.Save},
	}
	for name, h := range e.histories() {
		r.Blocks[name] = h.Blocks()
		for number, revision := range r.Blocks[name] {
			parts = append(parts, storage.Part{Name: blockName(name, number), Revision: revision, Write: func(w io.Writer) error {
				return h.SaveBlock(w, number)
			}})
		}
	}
	for _, f := range e.results() {
		part := storage.Part{Name: f.partName(), Revision: 1, Write: f.model.Save}
		if f.Sensor == wholeNetwork {
			part.Write = f.survey.Save
		}
		parts = append(parts, part)
	}
	return parts
}

// An Opener opens a part of a checkpoint by its name.
type Opener func(name string) (io.ReadCloser, error)

func (open Opener) read(name string, decode func(io.Reader) error) error {
	r, err := open(name)
	if err == nil {
		err = errors.Join(decode(r), r.Close())
	}
	if err != nil {
		return fmt.Errorf("part %s: %w", name, err)
	}
	return nil
}

// Restore returns the engine that a checkpoint was made of, with the given settings and sensors.
// If the lag or the method has changed, its models are fitted anew.
func Restore(s Settings, sensors []sensor.Sensor, open Opener) (*Engine, error) {
	return restore(s, sensors, open, nil)
}

// restore takes the models that are at hand, by their serials, as they are: a model never changes.
func restore(s Settings, sensors []sensor.Sensor, open Opener, atHand map[uint64]*imputer.Model) (*Engine, error) {
	r := root{State: state{Backfilled: map[int64]int{}}}
	if err := open.read("engine", func(from io.Reader) error { return gob.NewDecoder(from).Decode(&r) }); err != nil {
		return nil, err
	}
	if r.State.Grid != s.Grid {
		return nil, fmt.Errorf("%w: %v and %v", ErrOtherGrid, r.State.Grid.Step, r.State.Grid.Offset)
	}
	e := blank(s)
	e.state = r.State
	e.setMethod(s.Lag, s.Method)
	e.shedModels()
	err := open.read("window", func(from io.Reader) (err error) {
		e.window, err = window.Load(s.window(), from)
		return err
	})
	if err != nil {
		return nil, err
	}
	e.setSensors(sensors)

	for name, h := range e.histories() {
		for _, number := range slices.Sorted(maps.Keys(r.Blocks[name])) {
			load := func(from io.Reader) error { return h.LoadBlock(from, number, r.Blocks[name][number]) }
			if err := open.read(blockName(name, number), load); err != nil {
				return nil, err
			}
		}
	}
	for _, f := range e.results() {
		if f.model = atHand[f.Serial]; f.model != nil {
			continue
		}
		if err := open.read(f.partName(), func(from io.Reader) error { return f.load(e.network, from) }); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// reconfigured returns the engine that a restart with these settings and sensors would give.
func (e *Engine) reconfigured(s Settings, sensors []sensor.Sensor) (*Engine, error) {
	parts := map[string]storage.Part{}
	for _, part := range e.parts() {
		parts[part.Name] = part
	}
	models := map[uint64]*imputer.Model{}
	for _, f := range e.results() {
		models[f.Serial] = f.model
	}
	other, err := restore(s, sensors, func(name string) (io.ReadCloser, error) {
		var b bytes.Buffer
		return io.NopCloser(&b), parts[name].Write(&b)
	}, models)
	if err != nil {
		return nil, err
	}
	other.counts = e.counts
	return other, nil
}

func (f *fit) load(n imputer.Network, from io.Reader) (err error) {
	if f.Sensor == wholeNetwork {
		f.survey, err = imputer.LoadSurvey(n, from)
	} else {
		f.model, err = imputer.LoadModel(from)
	}
	return err
}

// setMethod drops the models of another lag or method.
func (e *Engine) setMethod(lag int, m imputer.Method) {
	if lag == e.Lag && reflect.DeepEqual(m, e.Method) {
		return
	}
	e.Resurvey = e.Resurvey || m.Name != e.Method.Name || lag != e.Lag
	e.Lag, e.Method = lag, m
	e.Pending = slices.DeleteFunc(e.Pending, func(f *fit) bool { return f.Sensor != wholeNetwork })
	for i := range e.Sensors {
		s := &e.Sensors[i]
		s.Model, s.Fitting, s.Tried = nil, false, longAgo
	}
}
