package imputer

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"ekmcd/internal/space"
)

// MinSurvey is how many steps a history needs before a survey of it is of use.
const MinSurvey = 24

// A Survey is what a history says about a network as a whole: which of it to trust, how each sensor
// relates to its neighbours at one step, and how values vary with distance. It never changes, and
// is safe for concurrent use.
type Survey struct {
	network Network
	index   *space.Index // of the sensors that have a history
	s       survey

	// These save a field work, and change no result.
	sites  func() *space.Index         // of all the sensors
	solved []atomic.Pointer[solutions] // each sensor's last kriging weights
}

type survey struct {
	Through int64 // the last step that it saw
	Sensors []dossier
	Kriging kriging

	// Each of these is nil unless the method needs it, and the history allows it.
	IDW    *kriging
	GASM   *gasm
	Shared *sharedKNN
}

// A dossier is what a survey knows of one sensor.
type dossier struct {
	Labelled   int   // steps with a value to trust
	Check      check // of size 0 if the history is too short
	Readings   int   // steps with any value
	Distrusted spans // steps that are not to be trained on

	Basis  int   // its readings when it was examined
	Age    int   // renewals since
	Judged bool  // whether the check has been run over them
	Seen   int64 // up to this step
	Watch  watch // and what it remembered then
}

// NewSurvey surveys a history that is not empty, in time linear in the sensors and on all processors.
// It fails only if ctx ends. Sensors marked absent are surveyed too, but no other is made to rely on them.
func NewSurvey(ctx context.Context, n Network, h History, absent []bool) (*Survey, error) {
	s := surveyOfReadings(n, h)
	return s.finish(ctx, h, s.examinable(), absent, runtime.GOMAXPROCS(0))
}

// surveyOfReadings returns a survey that has examined no sensor, and so trusts every reading.
func surveyOfReadings(n Network, h History) *Survey {
	s := &Survey{s: survey{Through: h.Steps[len(h.Steps)-1], Sensors: make([]dossier, len(n.Sites))}}
	for sensor, count := range h.count(len(n.Sites)) {
		s.s.Sensors[sensor].Readings, s.s.Sensors[sensor].Labelled = int(count), int(count)
	}
	return s.within(n)
}

func (s *Survey) examinable() (sensors []int) {
	for sensor := range s.s.Sensors {
		if s.s.Sensors[sensor].Readings >= MinSurvey {
			sensors = append(sensors, sensor)
		}
	}
	return sensors
}

// finish examines some sensors, and then fits what concerns the whole network.
func (s *Survey) finish(ctx context.Context, h History, sensors []int, absent []bool, workers int) (*Survey, error) {
	share(len(sensors), workers, func(n int) {
		if ctx.Err() == nil {
			s.s.Sensors[sensors[n]] = s.examine(h, sensors[n], absent)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	trials := s.leaveOut(screened{h, s})
	s.s.Kriging = fitKriging(trials)
	switch s.network.Method.Name {
	case "idw":
		s.s.IDW = fitIDW(trials)
	case "gasm":
		s.s.IDW, s.s.GASM = fitIDW(trials), s.fitGASM(stretch{h, s})
	case "shared-knn":
		s.s.Shared = s.fitShared(stretch{h, s})
	}
	return s, nil
}

// share has some workers, the caller among them, do each of a number of jobs. A panic in any is the caller's.
func share(jobs, workers int, do func(job int)) {
	var next atomic.Int64
	work := func() {
		for job := int(next.Add(1) - 1); job < jobs; job = int(next.Add(1) - 1) {
			do(job)
		}
	}
	var others sync.WaitGroup
	var rethrow atomic.Pointer[func()]
	for range min(workers, jobs) - 1 {
		others.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					rethrow.Store(new(func() { panic(cause) }))
				}
			}()
			work()
		})
	}
	defer func() {
		next.Store(int64(jobs))
		if others.Wait(); rethrow.Load() != nil {
			(*rethrow.Load())()
		}
	}()
	work()
}

// within returns the survey for use in n, which may have gained sensors or changed its lag.
func (s *Survey) within(n Network) *Survey {
	index := space.NewIndex(n.Sites, func(sensor int) bool { return s.dossier(sensor).Readings > 0 })
	return &Survey{
		network: n, index: index, s: s.s,
		sites:  sync.OnceValue(func() *space.Index { return indexOfAll(n.Sites, index) }),
		solved: make([]atomic.Pointer[solutions], len(n.Sites)),
	}
}

// indexOfAll returns an index of all the sites: the given one, which may be nil, if that is one.
func indexOfAll(sites []Position, index *space.Index) *space.Index {
	if index != nil && index.Covers(sites) {
		return index
	}
	return space.NewIndex(sites, func(int) bool { return true })
}

var noDossier dossier

// dossier returns what is not to be changed.
func (s *Survey) dossier(sensor int) *dossier {
	if s == nil || sensor >= len(s.s.Sensors) {
		return &noDossier
	}
	return &s.s.Sensors[sensor]
}

// Labelled returns at how many steps the survey found a value of the sensor to trust.
// A nil survey has found none.
func (s *Survey) Labelled(sensor int) int { return s.dossier(sensor).Labelled }

// Readings is like Labelled, but counts the distrusted too.
func (s *Survey) Readings(sensor int) int { return s.dossier(sensor).Readings }

func (s *Survey) distrusted(sensor int) spans { return s.dossier(sensor).Distrusted }

// A span is a run of steps.
type span struct{ First, Last int64 }

// spans ascend and do not overlap.
type spans []span

func (s spans) holds(step int64) bool {
	_, ok := slices.BinarySearchFunc(s, step, func(s span, step int64) int {
		return int(min(max(step, s.First), s.Last) - step)
	})
	return ok
}
