// Package table reads sensor lists and tables of readings.
package table

import (
	"errors"
	"iter"

	"ekmcd/internal/engine"
	"ekmcd/window"
)

// Options settle what a file leaves open. The zero value suits a clean file.
type Options struct{}

// A Table holds a file's readings.
type Table struct{}

// ReadSensors reads a list of sensors.
func ReadSensors(path string, o Options) ([]engine.Sensor, error) { return nil, errors.ErrUnsupported }

// ReadReadings reads a wide or long table.
func ReadReadings(path string, o Options) (*Table, error) { return nil, errors.ErrUnsupported }

// Sensors returns the ids that the table names, in order of appearance.
func (t *Table) Sensors() []string { return nil }

// Readings returns the readings in time order.
func (t *Table) Readings() iter.Seq[engine.Reading] { return nil }

// Grid infers the step and its offset from the times.
func (t *Table) Grid() (window.Grid, error) { return window.Grid{}, errors.ErrUnsupported }
