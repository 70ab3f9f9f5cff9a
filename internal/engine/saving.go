package engine

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stateformat"
	"ekmcd/window"
)

// The saved value of each role and verdict.
var (
	savedRoles = map[role]stateformat.RoleV1{
		unlisted: stateformat.RoleUnlistedV1, reporting: stateformat.RoleReportingV1, hidden: stateformat.RoleHiddenV1,
	}
	savedVerdicts = map[imputer.Verdict]stateformat.VerdictV1{
		imputer.Current: stateformat.VerdictCurrentV1, imputer.Kept: stateformat.VerdictKeptV1, imputer.Replaced: stateformat.VerdictReplacedV1,
	}
)

// save writes the part "engine".
func (e *Engine) save(to io.Writer, revisions map[string]map[int64]uint64) error {
	monitor, err := e.monitor.GobEncode()
	if err != nil {
		return err
	}
	grid, m := e.settings.Grid, e.settings.Method
	saved := stateformat.StateV1{
		Grid: stateformat.GridV1{Step: grid.Step, Offset: grid.Offset},
		Lag:  e.settings.Lag,
		Method: stateformat.MethodV1{
			Name: m.Name, Kernel: m.Kernel, Rank: m.Rank, Horizon: m.Horizon, Alone: m.Alone, Levels: m.Levels, PriorOnly: m.PriorOnly,
		},
		Started: e.started, Now: e.now, Live: e.estimated, FirstHistory: e.hasFirstHistory, Monitor: monitor, Backfilled: e.lateInputs,
		Serial: e.serial, Survey: saveFit(e.surveyFit), NextSurvey: e.nextSurvey, Resurvey: e.surveyOutdated,
	}
	for i := range e.sensors {
		saved.Sensors = append(saved.Sensors, saveSensor(&e.sensors[i]))
	}
	for _, f := range e.pending {
		saved.Pending = append(saved.Pending, saveFit(f))
	}
	part := stateformat.EngineV2{EngineV1: stateformat.EngineV1{State: saved, Blocks: revisions}}
	if grid.Zone() != time.UTC {
		part.Zone = grid.Zone().String()
	}
	part.Attributes, part.RefitBefore = e.network.Attributes, e.refitBefore
	if e.settings.Kind != imputer.Continuous {
		part.Kind = e.settings.Kind.String()
	}
	part.Meters, part.Audit = e.saveMeters(), e.saveAudit()
	part.Excluded, part.ErrorCodes = e.saveExclusions(), e.saveErrorCodes()
	part.Used, part.UsedSerial = e.saveUsed(), e.usedSerial
	part.LastReadings, part.Suspects = e.saveSince()
	return stateformat.Write(to, &part)
}

// savedWith is what the part "engine" holds besides the engine's own fields.
type savedWith struct {
	grid      window.Grid // without its zone
	zone      string
	lag       int
	kind      imputer.Kind
	method    imputer.Method
	revisions map[string]map[int64]uint64 // of the blocks of each history
}

// load reads the part "engine" into an empty engine.
func (e *Engine) load(from io.Reader, with *savedWith) (err error) {
	var part stateformat.EngineV2
	if err := stateformat.Read(from, &part); err != nil {
		return err
	}
	saved, m := part.State, part.State.Method
	*with = savedWith{
		grid: window.Grid{Step: saved.Grid.Step, Offset: saved.Grid.Offset},
		zone: cmp.Or(part.Zone, time.UTC.String()),
		lag:  saved.Lag,
		method: imputer.Method{
			Name: m.Name, Kernel: m.Kernel, Rank: m.Rank, Horizon: m.Horizon, Alone: m.Alone, Levels: m.Levels, PriorOnly: m.PriorOnly,
		},
		revisions: part.Blocks,
	}
	if part.Kind != "" {
		with.kind, err = imputer.ParseKind(part.Kind)
		if err != nil {
			return err
		}
	}
	if err := e.loadUsed(part); err != nil {
		return err
	}
	e.started, e.now, e.estimated, e.hasFirstHistory = saved.Started, saved.Now, saved.Live, saved.FirstHistory
	e.serial, e.nextSurvey, e.surveyOutdated = saved.Serial, saved.NextSurvey, saved.Resurvey
	e.refitBefore = part.RefitBefore
	maps.Copy(e.lateInputs, saved.Backfilled)
	if len(saved.Monitor) > 0 {
		if err := e.monitor.GobDecode(saved.Monitor); err != nil {
			return fmt.Errorf("monitor: %w", err)
		}
	}
	for _, s := range saved.Sensors {
		loaded, err := loadSensor(s)
		if err != nil {
			return err
		}
		e.sensors = append(e.sensors, loaded)
	}
	e.loadSince(part.LastReadings, part.Suspects)
	e.loadAttributes(part.Attributes)
	e.loadMeters(part.Meters)
	e.loadExclusions(part.Excluded)
	e.loadErrorCodes(part.ErrorCodes)
	for _, f := range saved.Pending {
		loaded, err := loadFit(f)
		if err != nil {
			return err
		}
		e.pending = append(e.pending, loaded)
	}
	if err := e.loadAudit(part.Audit); err != nil {
		return err
	}
	e.surveyFit, err = loadFit(saved.Survey)
	return err
}

func (e *Engine) saveUsed() (saved []stateformat.UsedV2) {
	for _, u := range e.used {
		saved = append(saved, stateformat.UsedV2{Name: u.Name, Kind: u.Kind.String(), Serial: u.serial})
	}
	return saved
}

// loadUsed gives the engine the series that were saved, still empty.
func (e *Engine) loadUsed(part stateformat.EngineV2) error {
	e.used, e.usedSerial = nil, part.UsedSerial
	for _, saved := range part.Used {
		kind, err := imputer.ParseKind(saved.Kind)
		if err != nil {
			return err
		}
		e.used = append(e.used, e.newUsedSeries(Used{Name: saved.Name, Kind: kind}, saved.Serial))
	}
	return nil
}

func (e *Engine) loadWindow(from io.Reader) (err error) {
	e.window, err = window.Load(e.settings.window(), from)
	return err
}

// load reads the fit's result.
func (f *fit) load(n imputer.Network, from io.Reader) (err error) {
	if f.isSurvey() {
		f.survey, err = imputer.LoadSurvey(n, from)
	} else {
		f.model, err = imputer.LoadModel(from)
	}
	return err
}

func saveSensor(s *sensorState) stateformat.SensorStateV1 {
	saved := stateformat.SensorStateV1{
		Sensor: stateformat.SensorV1{
			ID: s.ID, X: s.X, Y: s.Y, Geographic: s.Geographic, Hidden: s.Hidden, Foreign: s.Foreign, Road: s.Road, Along: s.Along, HasAlong: s.HasAlong,
		},
		Retired: s.retired, Reported: s.reported, DarkSince: s.darkSince, Missed: s.stepsUnused, Fresh: s.newReadings,
		Model: saveFit(s.modelFit), Used: s.lastNeeded, Needs: s.stepsNeeded, Tried: s.lastRequested,
		Fitting: s.fitting, Review: s.reviewDue, Reviewed: s.reviewedThrough,
	}
	for _, change := range s.roles {
		saved.Spells = append(saved.Spells, stateformat.RoleChangeV1{From: change.from, Role: savedRoles[change.role]})
	}
	for _, r := range s.revisions {
		saved.Unsettled = append(saved.Unsettled, stateformat.RevisionV1{First: r.first, Last: r.last, Due: r.due})
	}
	return saved
}

func loadSensor(saved stateformat.SensorStateV1) (s sensorState, err error) {
	site := saved.Sensor
	s = sensorState{
		Sensor: sensor.Sensor{
			ID: site.ID, X: site.X, Y: site.Y, Geographic: site.Geographic, Hidden: site.Hidden, Foreign: site.Foreign,
			Road: site.Road, Along: site.Along, HasAlong: site.HasAlong,
		},
		retired: saved.Retired, reported: saved.Reported, darkSince: saved.DarkSince, stepsUnused: saved.Missed, newReadings: saved.Fresh,
		lastNeeded: saved.Used, stepsNeeded: saved.Needs, lastRequested: saved.Tried,
		fitting: saved.Fitting, reviewDue: saved.Review, reviewedThrough: saved.Reviewed,
	}
	for _, change := range saved.Spells {
		role, err := loadEnum(savedRoles, change.Role)
		if err != nil {
			return s, err
		}
		s.roles = append(s.roles, roleChange{from: change.From, role: role})
	}
	for _, r := range saved.Unsettled {
		s.revisions = append(s.revisions, revision{first: r.First, last: r.Last, due: r.Due})
	}
	s.modelFit, err = loadFit(saved.Model)
	return s, err
}

func saveFit(f *fit) *stateformat.FitV1 {
	if f == nil {
		return nil
	}
	saved := &stateformat.FitV1{
		Serial: f.serial, Sensor: f.sensor, Due: f.due, Through: f.through,
		Review: f.review, Presumed: f.presumed, Verdict: savedVerdicts[f.verdict], Empty: f.empty,
	}
	if f.isSurvey() {
		saved.Sensor = stateformat.WholeNetworkV1
	}
	return saved
}

func loadFit(saved *stateformat.FitV1) (*fit, error) {
	if saved == nil {
		return nil, nil
	}
	verdict, err := loadEnum(savedVerdicts, saved.Verdict)
	f := &fit{
		serial: saved.Serial, sensor: saved.Sensor, due: saved.Due, through: saved.Through,
		review: saved.Review, presumed: saved.Presumed, verdict: verdict, empty: saved.Empty,
	}
	if saved.Sensor == stateformat.WholeNetworkV1 {
		f.sensor = wholeNetwork
	}
	return f, err
}

// loadEnum returns the value that is saved as the given one.
func loadEnum[Live, Saved comparable](savedAs map[Live]Saved, saved Saved) (unknown Live, err error) {
	for live, s := range savedAs {
		if s == saved {
			return live, nil
		}
	}
	return unknown, fmt.Errorf("unknown %T %v", saved, saved)
}
