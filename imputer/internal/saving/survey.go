package saving

import (
	"fmt"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/method"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/kriging"
	"ekmcd/internal/stateformat"
)

// FreezeSurvey fails if the method has fitted something that has no frozen form.
func FreezeSurvey(l *spatial.Learnt) (*stateformat.SurveyV2, error) {
	f := &stateformat.SurveyV1{Through: l.Through, Sensors: each(l.Profiles, freezeProfile), Kriging: freezeKriging(l.Kriging)}
	if len(l.IDW.Errors) > 0 {
		f.IDW = new(freezeKriging(l.IDW))
	}
	switch m := l.Fitted.(type) {
	case nil:
	case *method.GASM:
		f.GASM = &stateformat.GASMV1{
			Smoothing: stateformat.SmoothingV1{Sigma: m.Sigma, Tau: m.Tau}, Switch: stateformat.CrossoverV1{Threshold: m.Threshold, Width: m.Width},
			Reversed: m.Reversed, Scale: freezeScale(m.Scale), Calibration: freezeScatter(m.ByScatter),
		}
	case *method.SharedKNN:
		f.Shared = &stateformat.SharedKNNV1{K: m.K, Lag: m.Lag, W: m.W, Scales: each(m.Scales, freezeScale), Own: freezeScatter(m.Own), Borrowed: freezeScatter(m.Borrowed)}
	default:
		return nil, fmt.Errorf("a fit of type %T cannot be saved", m)
	}
	return &stateformat.SurveyV2{SurveyV1: *f, Drift: freezeDrift(l.Drift), Virtual: freezeShared(l.Shared), Gains: l.Gains}, nil
}

// RestoreSurvey undoes FreezeSurvey.
func RestoreSurvey(f *stateformat.SurveyV2) spatial.Learnt {
	l := spatial.Learnt{
		Screening: fault.Screening{Through: f.Through, Profiles: each(f.Sensors, restoreProfile)},
		Kriging:   restoreKriging("kriging", &f.Kriging), IDW: restoreKriging("idw", f.IDW),
		Drift: restoreDrift(f.Drift), Shared: restoreShared(f.Virtual), Gains: f.Gains,
	}
	l.SetLimits()
	if m := f.GASM; m != nil {
		l.Fitted = &method.GASM{
			Sigma: m.Smoothing.Sigma, Tau: m.Smoothing.Tau, Threshold: m.Switch.Threshold, Width: m.Switch.Width,
			Reversed: m.Reversed, Scale: restoreScale(m.Scale), ByScatter: restoreScatter(m.Calibration),
		}
	}
	if m := f.Shared; m != nil {
		l.Fitted = &method.SharedKNN{K: m.K, Lag: m.Lag, W: m.W, Scales: each(m.Scales, restoreScale), Own: restoreScatter(m.Own), Borrowed: restoreScatter(m.Borrowed)}
	}
	return l
}

func freezeKriging(k spatial.Kriging) stateformat.KrigingV1 {
	return stateformat.KrigingV1{Floor: k.Floor, Errors: k.Errors, Rules: each(k.Rules, func(r spatial.Rule) stateformat.RuleV1 {
		return stateformat.RuleV1{Variogram: stateformat.VariogramV1{Range: r.Variogram.Range, Nugget: r.Variogram.Nugget}, Scale: freezeScale(r.Scale), Median: r.Trimmed}
	})}
}

// restoreKriging returns plain IDW for one that was never calibrated.
func restoreKriging(name string, f *stateformat.KrigingV1) spatial.Kriging {
	if f == nil || len(f.Errors) == 0 {
		return spatial.PlainIDW
	}
	return spatial.Kriging{Method: name, ByScatter: calibrate.ByScatter{Floor: f.Floor, Errors: f.Errors}, Rules: each(f.Rules, func(r stateformat.RuleV1) spatial.Rule {
		return spatial.Rule{Variogram: kriging.Variogram{Range: r.Variogram.Range, Nugget: r.Variogram.Nugget}, Scale: restoreScale(r.Scale), Trimmed: r.Median}
	})}
}

func freezeDrift(k *spatial.DriftKriging) *stateformat.DriftV2 {
	if k == nil {
		return nil
	}
	return &stateformat.DriftV2{
		Variogram: stateformat.VariogramV1{Range: k.Drift.Range, Nugget: k.Drift.Nugget}, Scale: freezeScale(k.Scale), Calibration: freezeScatter(k.ByScatter),
		Noise: k.Noise,
		Effects: each(k.Drift.Effects, func(e kriging.Effect) stateformat.EffectV2 {
			return stateformat.EffectV2{Unit: e.Unit, Slope: e.Slope, Curve: e.Curve, Stretch: e.Stretch}
		}),
	}
}

func restoreDrift(f *stateformat.DriftV2) *spatial.DriftKriging {
	if f == nil {
		return nil
	}
	effects := each(f.Effects, func(e stateformat.EffectV2) kriging.Effect {
		return kriging.Effect{Unit: e.Unit, Slope: e.Slope, Curve: e.Curve, Stretch: e.Stretch}
	})
	return &spatial.DriftKriging{
		Drift: kriging.Drift{Variogram: kriging.Variogram{Range: f.Variogram.Range, Nugget: f.Variogram.Nugget}, Effects: effects},
		Noise: f.Noise,
		Scale: restoreScale(f.Scale), ByScatter: restoreScatter(f.Calibration),
	}
}

func freezeShared(k *spatial.SharedKriging) *stateformat.SharedKrigingV2 {
	if k == nil {
		return nil
	}
	return &stateformat.SharedKrigingV2{Theta: k.Theta, Calibration: freezeScatter(k.ByScatter)}
}

func restoreShared(f *stateformat.SharedKrigingV2) *spatial.SharedKriging {
	if f == nil {
		return nil
	}
	return &spatial.SharedKriging{Theta: f.Theta, ByScatter: restoreScatter(f.Calibration)}
}

func freezeScatter(c calibrate.ByScatter) stateformat.ScatterV1 {
	return stateformat.ScatterV1{Floor: c.Floor, Errors: c.Errors}
}

func restoreScatter(f stateformat.ScatterV1) calibrate.ByScatter {
	return calibrate.ByScatter{Floor: f.Floor, Errors: f.Errors}
}

func freezeProfile(p fault.Profile) stateformat.ProfileV1 {
	c := &p.Check
	return stateformat.ProfileV1{
		Labelled: p.Labelled, Readings: p.Readings, Basis: p.FittedOn, Age: p.Age, Judged: p.Screened, Seen: p.Seen, Watch: freezeState(p.State),
		Distrusted: each(p.Distrusted, func(s series.Span) stateformat.SpanV1 { return stateformat.SpanV1{First: s.First, Last: s.Last} }),
		Check: stateformat.CheckV1{
			Size: c.Size, Sensors: c.Sensors, Means: c.Means, Deviations: c.Deviations, Precision: c.Precision,
			Miss: c.LargeResidual, Bias: c.LargeBias, Low: c.Low, High: c.High, Motion: c.Motion, Repeats: c.Repeats, Errors: c.Errors,
		},
	}
}

func restoreProfile(f stateformat.ProfileV1) fault.Profile {
	c := &f.Check
	return fault.Profile{
		Labelled: f.Labelled, Readings: f.Readings, FittedOn: f.Basis, Age: f.Age, Screened: f.Judged, Seen: f.Seen, State: restoreState(f.Watch),
		Distrusted: each(f.Distrusted, func(s stateformat.SpanV1) series.Span { return series.Span{First: s.First, Last: s.Last} }),
		Check: fault.Check{
			Size: c.Size, Sensors: c.Sensors, Means: c.Means, Deviations: c.Deviations, Precision: c.Precision,
			LargeResidual: c.Miss, LargeBias: c.Bias, Low: c.Low, High: c.High, Motion: c.Motion, Repeats: c.Repeats, Errors: c.Errors,
		},
	}
}

// FreezeMonitor converts the state of each sensor.
func FreezeMonitor(m fault.Monitor) stateformat.MonitorV1 { return each(m, freezeState) }

// RestoreMonitor undoes FreezeMonitor.
func RestoreMonitor(f stateformat.MonitorV1) fault.Monitor { return each(f, restoreState) }

func freezeState(s fault.State) stateformat.FaultStateV1 {
	return stateformat.FaultStateV1{
		Last: s.Last, Expected: s.Expected, Run: s.Run, Surprise: s.Surprise, Bias: s.Bias, Agreeing: s.Agreeing, Drifting: s.Drifting, Suspect: s.Suspect,
	}
}

func restoreState(f stateformat.FaultStateV1) fault.State {
	return fault.State{
		Last: f.Last, Expected: f.Expected, Run: f.Run, Surprise: f.Surprise, Bias: f.Bias, Agreeing: f.Agreeing, Drifting: f.Drifting, Suspect: f.Suspect,
	}
}
