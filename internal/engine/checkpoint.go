package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// ErrOtherGrid says that a checkpoint was made with another step, offset or zone of steps, so that none of it applies.
var ErrOtherGrid = errors.New("the checkpoint has another step or offset")

// blocks hold steps that are saved a few at a time. window.History documents the methods.
type blocks interface {
	Blocks() map[int64]uint64
	SaveBlock(to io.Writer, number int64) error
	LoadBlock(from io.Reader, number int64, revision uint64) error
}

// histories returns what is saved in blocks, by the names of their parts, which belong to the state format.
func (e *Engine) histories() map[string]blocks {
	all := map[string]blocks{"closed": e.window, "history": e.history, "recent": e.recent, "blank": e.skipped}
	all["lacking"], all["withheld"] = e.lacking, e.withheld
	for _, u := range e.used {
		all[u.partName("closed")], all[u.partName("history")], all[u.partName("recent")] = u.window, u.history, u.recent
		all[u.partName("withheld")] = u.withheld
	}
	return all
}

// results returns the fits that have a result, whether in service or pending.
func (e *Engine) results() []*fit {
	fits := append([]*fit{e.surveyFit}, e.pending...)
	for i := range e.sensors {
		fits = append(fits, e.sensors[i].modelFit, e.sensors[i].auditFit)
	}
	return slices.DeleteFunc(fits, func(f *fit) bool { return f == nil || f.empty })
}

func (f *fit) partName() string {
	if f.isSurvey() {
		return fmt.Sprintf("survey-%d", f.serial)
	}
	return fmt.Sprintf("model-%d", f.serial)
}

func blockName(history string, number int64) string { return fmt.Sprintf("%s-%d", history, number) }

// Checkpoint waits for the running fits, and returns the parts from which [Restore] makes an engine
// that goes on exactly as this one will. They must be written before the driver is used again.
func (d *Driver) Checkpoint(ctx context.Context) ([]storage.Part, error) {
	e, revisions := d.engine, map[string]map[int64]uint64{}
	for _, f := range e.pending {
		if err := d.await(ctx, f); err != nil {
			return nil, err
		}
	}
	parts := []storage.Part{
		{Name: "engine", Write: func(w io.Writer) error { return e.save(w, revisions) }},
		{Name: "window", Write: e.window.Save},
	}
	for _, u := range e.used {
		parts = append(parts, storage.Part{Name: u.partName("window"), Write: u.window.Save})
	}
	for name, h := range e.histories() {
		revisions[name] = h.Blocks()
		for number, revision := range revisions[name] {
			write := func(w io.Writer) error { return h.SaveBlock(w, number) }
			parts = append(parts, storage.Part{Name: blockName(name, number), Revision: revision, Write: write})
		}
	}
	for _, f := range e.results() {
		part := storage.Part{Name: f.partName(), Revision: 1, Write: f.model.Save}
		if f.isSurvey() {
			part.Write = f.survey.Save
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// An Opener opens a part of a checkpoint by its name. It must be safe for concurrent use.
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
// If the kind, the lag, the method or the used quantities have changed, or a model or survey is of an older version, the models are fitted again.
// Its error is [storage.ErrDamaged] only if that of open is. Any other part that cannot be read must be left alone.
func Restore(s Settings, sensors []sensor.Sensor, open Opener) (*Engine, error) {
	return restore(s, sensors, open, nil)
}

// restore does not read the models that are in memory, by their serials: a model never changes.
func restore(s Settings, sensors []sensor.Sensor, open Opener, inMemory map[uint64]*imputer.Model) (*Engine, error) {
	e, saved := New(s, nil, nil), savedWith{}
	if err := open.read("engine", func(from io.Reader) error { return e.load(from, &saved) }); err != nil {
		return nil, err
	}
	if saved.grid != s.Grid.In(time.UTC) || saved.zone != s.Grid.Zone().String() {
		return nil, fmt.Errorf("%w: %v and %v in %s", ErrOtherGrid, saved.grid.Step, saved.grid.Offset, saved.zone)
	}
	if saved.lag != s.Lag || !reflect.DeepEqual(saved.method, s.Method) {
		e.surveyOutdated = e.surveyOutdated || saved.method.Name != s.Method.Name || saved.lag != s.Lag
		e.dropModels()
	}
	e.dropExcessModels()
	if !s.Audit {
		e.forgetAudit()
	}
	if !s.DetectFaults {
		e.monitor = imputer.Monitor{}
	}
	if err := open.read("window", e.loadWindow); err != nil {
		return nil, err
	}
	e.adoptAttributes(sensors)
	e.setSensors(sensors)
	e.setUsed()
	if err := e.loadUsedWindows(open); err != nil {
		return nil, err
	}

	var fits []*fit
	if saved.kind == s.Kind { // otherwise, changeKind drops them
		fits = e.results()
	}
	outdated, err := e.loadLargeParts(open, saved.revisions, fits, inMemory)
	if err != nil {
		return nil, err
	}
	e.findLastReadings()
	if saved.kind != s.Kind {
		e.changeKind(saved.kind)
		e.forgetAudit()
	}
	for i, f := range fits {
		if outdated[i] == nil {
			continue
		}
		e.dropped = outdated[i]
		e.dropModels() // also for a survey, without which they cannot be reviewed
		if f.isSurvey() {
			e.surveyFit, e.pending, e.surveyOutdated = nil, nil, true
		}
	}
	e.applyExclusions(e.takeExclusions())
	return e, nil
}

// loadLargeParts reads the blocks and the fits' results, on all processors. Unlike readings, a fit can be
// made again. So one of an older version is no failure, and its error is returned at the fit's index.
func (e *Engine) loadLargeParts(open Opener, revisions map[string]map[int64]uint64, fits []*fit, inMemory map[uint64]*imputer.Model) (outdated []error, _ error) {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, h := range e.histories() {
		group.Go(func() error { return open.readBlocks(name, h, revisions[name]) })
	}
	outdated = make([]error, len(fits))
	for i, f := range fits {
		f.model = inMemory[f.serial]
		if f.model != nil || failed.Err() != nil {
			continue
		}
		group.Go(func() error {
			err := open.read(f.partName(), func(from io.Reader) error { return f.load(e.network, from) })
			if errors.Is(err, stateformat.ErrOlder) {
				outdated[i], err = err, nil
			}
			return err
		})
	}
	return outdated, group.Wait()
}

func (open Opener) readBlocks(name string, h blocks, revisions map[int64]uint64) error {
	for _, number := range slices.Sorted(maps.Keys(revisions)) {
		load := func(from io.Reader) error { return h.LoadBlock(from, number, revisions[number]) }
		if err := open.read(blockName(name, number), load); err != nil {
			return err
		}
	}
	return nil
}

// Reconfigure waits for the running fits, and goes on exactly as a restart with these settings and
// sensors would. The grid must be the same.
func (d *Driver) Reconfigure(ctx context.Context, s Settings, sensors []sensor.Sensor) error {
	parts, err := d.Checkpoint(ctx)
	if err != nil {
		return err
	}
	models := map[uint64]*imputer.Model{}
	for _, f := range d.engine.results() {
		models[f.serial] = f.model
	}
	e, err := restore(s, sensors, func(name string) (io.ReadCloser, error) {
		var b bytes.Buffer
		return io.NopCloser(&b), parts[slices.IndexFunc(parts, func(p storage.Part) bool { return p.Name == name })].Write(&b)
	}, models)
	if err != nil {
		return err
	}
	d.engine, e.counts = e, d.engine.counts
	d.startFits()
	return nil
}

func (e *Engine) dropModels() {
	e.pending = slices.DeleteFunc(e.pending, (*fit).isModel)
	for i := range e.sensors {
		e.sensors[i].dropModel()
		e.sensors[i].auditFit = nil
	}
}
