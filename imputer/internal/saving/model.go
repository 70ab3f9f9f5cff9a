// Package saving converts the imputer's live types to the frozen ones of package stateformat, and back.
// Every field is named on both sides, so a rename either changes nothing on disk or does not compile.
package saving

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/ordinal"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/statespace"
	"ekmcd/imputer/internal/trees"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stateformat"
)

// shapes has each kernel shape at the number that it has on disk. Add new ones at the end.
var shapes = []kernel.Shape{
	kernel.RBF, kernel.Laplacian, kernel.Linear, kernel.Polynomial, kernel.Sigmoid, kernel.Cosine, kernel.AdditiveChi2, kernel.ExponentialChi2,
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// FreezeModel fails if the model has a kind of member that has no frozen form.
func FreezeModel(m *ekmc.Model) (*stateformat.ModelV2, error) {
	first, err := freezeForm(m)
	if err != nil {
		return nil, err
	}
	f := &stateformat.ModelV2{ModelV1: *first, Amount: m.Amount}
	if m.WithOthers != nil {
		f.WithOthers, err = freezeForm(m.WithOthers)
	}
	return f, err
}

func freezeForm(m *ekmc.Model) (*stateformat.ModelV1, error) {
	c := m.Core
	f := &stateformat.ModelV1{
		Method: m.Method, Sensors: m.Sensors, Mix: m.Weights, Memory: m.Autocorrelation, Leads: each(m.Calibrations, freezeCalibration),
		Audit:   stateformat.CoverageTestV1{Earlier: m.Coverage.Earlier, Later: m.Coverage.Later},
		Through: m.Through, Columns: m.Steps, Error: m.Error, Passed: m.Skipped,
		Kept: stateformat.PanelV1{Sensors: m.Kept.Sensors, Steps: m.Kept.Steps, Values: m.Kept.Values},
		Core: &stateformat.CoreV1{
			Lag: c.Lag, Period: c.Period, Scales: each(c.Scales, freezeScale), Trend: c.Trend, Low: c.Low, High: c.High, Spatial: c.Weights,
			Cycles: each(c.Cycles, func(c series.Cycle) stateformat.CycleV1 {
				return stateformat.CycleV1{Period: c.Period, Usual: freezeMatrix(c.Usual)}
			}),
			Dynamics: stateformat.DynamicsV1{Start: freezeMatrix(c.Dynamics.Start), Move: freezeMatrix(c.Dynamics.Move), Whiten: freezePacked(c.Dynamics.Whiten)},
		},
	}
	if l := m.Levels; l != nil {
		f.Grading = &stateformat.LevelModelV1{Bounds: l.Bounds, Strong: l.Inputs, Field: stateformat.LevelFieldV1{
			Prior: stateformat.LevelPriorV1{Thresholds: l.Field.Prior.Thresholds, Scale: l.Field.Prior.Scale},
			Mean:  l.Field.Mean, Means: l.Field.Means, Weights: l.Field.Weights,
		}}
	}
	for i, w := range c.Members {
		switch m := w.Member.(type) {
		case member.Linear:
			f.Core.Members = append(f.Core.Members, stateformat.MemberV1{Kernel: freezeKernel(m.Kernel), Readouts: m.Readouts, Share: w.Share})
		case member.Preimage:
			preimage := &stateformat.PreimageV1{Values: m.Values, Selves: m.Norms, Readouts: m.Readouts}
			f.Core.Members = append(f.Core.Members, stateformat.MemberV1{Preimage: preimage, Share: w.Share})
		case member.Trees:
			if i < len(c.Members)-1 {
				return nil, errors.New("trees can be saved only as an ensemble's last member")
			}
			f.Core.Forest = each(m.Forest, func(t trees.Tree) stateformat.TreeV1 {
				return stateformat.TreeV1{Features: t.Features, Thresholds: t.Thresholds, Values: t.Values}
			})
		default:
			return nil, fmt.Errorf("a member of type %T cannot be saved", m)
		}
	}
	return f, nil
}

// RestoreModel fails if f lacks what every model has.
func RestoreModel(f *stateformat.ModelV2) (*ekmc.Model, error) {
	m, err := restoreForm(&f.ModelV1, f.Amount)
	if err != nil || f.WithOthers == nil {
		return m, err
	}
	form, err := restoreForm(f.WithOthers, f.Amount)
	if err != nil {
		return nil, err
	}
	m.SetWithOthers(form)
	return m, nil
}

func restoreForm(f *stateformat.ModelV1, amount bool) (*ekmc.Model, error) {
	c := f.Core
	if c == nil || len(c.Members)+len(c.Forest) == 0 || len(f.Leads) == 0 {
		return nil, errors.New("the model is incomplete")
	}
	m := &ekmc.Model{
		Method: f.Method, Sensors: f.Sensors, Weights: f.Mix, Autocorrelation: f.Memory, Calibrations: each(f.Leads, restoreCalibration),
		Coverage: calibrate.CoverageTest{Earlier: f.Audit.Earlier, Later: f.Audit.Later},
		Through:  f.Through, Steps: f.Columns, Error: f.Error, Skipped: f.Passed, Amount: amount,
		Core: &ekmc.Core{
			Spatial: member.Spatial{Lag: c.Lag, Scales: each(c.Scales, restoreScale), Weights: c.Spatial},
			Period:  c.Period, Trend: c.Trend, Low: c.Low, High: c.High,
			Cycles: each(c.Cycles, func(c stateformat.CycleV1) series.Cycle {
				return series.Cycle{Period: c.Period, Usual: restoreMatrix(c.Usual)}
			}),
			Dynamics: statespace.Model{Start: restoreMatrix(c.Dynamics.Start), Move: restoreMatrix(c.Dynamics.Move), Whiten: restorePacked(c.Dynamics.Whiten)},
		},
	}
	m.SetKept(series.Panel{Sensors: f.Kept.Sensors, Steps: f.Kept.Steps, Values: f.Kept.Values})
	if l := f.Grading; l != nil {
		m.Levels = &ekmc.LevelModel{Bounds: l.Bounds, Inputs: l.Strong, Field: ordinal.Field{
			Prior: ordinal.Prior{Thresholds: l.Field.Prior.Thresholds, Scale: l.Field.Prior.Scale},
			Mean:  l.Field.Mean, Means: l.Field.Means, Weights: l.Field.Weights,
		}}
	}
	for _, saved := range c.Members {
		restored, err := restoreMember(saved)
		if err != nil {
			return nil, err
		}
		m.Core.Members = append(m.Core.Members, member.Weighted{Member: restored, Share: saved.Share})
	}
	if len(c.Forest) > 0 {
		forest := each(c.Forest, func(t stateformat.TreeV1) trees.Tree {
			return trees.Tree{Features: t.Features, Thresholds: t.Thresholds, Values: t.Values}
		})
		m.Core.Members = append(m.Core.Members, member.Weighted{Member: member.Trees{Forest: forest}, Share: 1})
	}
	member.ShareLandmarks(m.Core.Members)
	return m, nil
}

func restoreMember(f stateformat.MemberV1) (member.Member, error) {
	switch k := f.Kernel; {
	case f.Preimage != nil:
		return member.Preimage{Values: f.Preimage.Values, Norms: f.Preimage.Selves, Readouts: f.Preimage.Readouts}, nil
	case k == nil:
		return member.Linear{Readouts: f.Readouts}, nil
	case k.Shape < 0 || k.Shape >= len(shapes):
		return nil, fmt.Errorf("there is no kernel shape %d", k.Shape)
	default:
		return member.Linear{Readouts: f.Readouts, Kernel: &kernel.Nystrom{
			Shape: shapes[k.Shape], A: k.A, Landmarks: restorePacked(k.Landmarks), Positive: restoreMatrix(k.Positive), Norms: k.Norms,
		}}, nil
	}
}

func freezeKernel(k *kernel.Nystrom) *stateformat.KernelV1 {
	if k == nil {
		return nil
	}
	return &stateformat.KernelV1{Shape: slices.Index(shapes, k.Shape), A: k.A, Landmarks: freezePacked(k.Landmarks), Positive: freezeMatrix(k.Positive), Norms: k.Norms}
}

func freezeCalibration(c ekmc.Calibration) stateformat.CalibrationV1 {
	e := c.Errors
	return stateformat.CalibrationV1{Blend: c.Blend, Spread: stateformat.ErrorModelV1{Floors: e.Floors, Low: e.Low, High: e.High, Weights: e.Weights, Errors: e.Errors}}
}

func restoreCalibration(f stateformat.CalibrationV1) ekmc.Calibration {
	e := f.Spread
	return ekmc.Calibration{Blend: f.Blend, Errors: calibrate.ErrorModel{Floors: e.Floors, Low: e.Low, High: e.High, Weights: e.Weights, Errors: e.Errors}}
}

func freezeScale(s series.Scale) stateformat.ScaleV1 {
	return stateformat.ScaleV1{Roots: s.Roots, Shift: s.Shift, Origin: s.Origin, Mean: s.Mean, Deviation: s.Deviation}
}

func restoreScale(f stateformat.ScaleV1) series.Scale {
	return series.Scale{Roots: f.Roots, Shift: f.Shift, Origin: f.Origin, Mean: f.Mean, Deviation: f.Deviation}
}

func freezeMatrix(m *mat.Dense) *stateformat.MatrixV1 {
	if m == nil {
		return nil
	}
	raw := mat.DenseCopyOf(m).RawMatrix()
	return &stateformat.MatrixV1{Rows: raw.Rows, Cols: raw.Cols, Data: raw.Data}
}

func restoreMatrix(f *stateformat.MatrixV1) *mat.Dense {
	if f == nil {
		return nil
	}
	return mat.NewDense(f.Rows, f.Cols, f.Data)
}

func freezePacked(p linalg.Packed) stateformat.PackedV1 {
	return stateformat.PackedV1{Rows: p.Rows, Cols: p.Cols, Data: p.Data}
}

func restorePacked(f stateformat.PackedV1) linalg.Packed {
	return linalg.Packed{Rows: f.Rows, Cols: f.Cols, Data: f.Data}
}
