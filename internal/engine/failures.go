package engine

import (
	"fmt"
	"runtime/debug"
)

// contain calls do, and returns its panic as an error. A replay would meet the same panic
// again, so that of one fit or estimate must not stop the readings from being stored.
func contain(do func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	do()
	return nil
}

// A failure is a contained panic that has yet to be logged.
type failure struct {
	sensor int // or wholeNetwork
	doing  string
	err    error
}

// fail counts an error, if there is one. Only a sensor's first is logged, since it may come again at every step.
func (e *Engine) fail(sensor int, doing string, err error) {
	if err == nil {
		return
	}
	e.counts.Failed++
	if sensor == wholeNetwork || !e.sensors[sensor].failed {
		e.failures = append(e.failures, failure{sensor, doing, err})
	}
	if sensor != wholeNetwork {
		e.sensors[sensor].failed = true
	}
}

func (d *Driver) logFailures() {
	e := d.engine
	for _, f := range e.failures {
		log := d.log
		if f.sensor != wholeNetwork {
			log = log.With("sensor", e.sensors[f.sensor].ID)
		}
		log.Error(f.doing+" failed, and a simpler estimate serves if there is one; please report this", "error", f.err)
	}
	e.failures = nil
}
