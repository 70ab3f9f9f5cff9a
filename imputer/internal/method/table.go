// Package method has the methods that a user can choose. To add one, write a file with a type that
// is a [Method], and give it a row in [Table]. CONTRIBUTING.md has an example with models, and one without.
package method

import (
	"slices"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/imputer/internal/transfer"
)

// Table lists the methods, the default first.
var Table = []Row{
	{"ekmc", ekmcMethod{}, TakesKernel | TakesRank},
	{"kmc", kmcMethod{}, TakesKernel | TakesRank},
	{"joint", joint{}, TakesKernel | TakesRank},
	{"shared-knn", sharedKNNMethod{}, 0},
	{"linear", linear{}, TakesKernel},
	{"multi-kernel", multiKernel{}, TakesRank},
	{"adaboost", adaBoost{}, TakesKernel | TakesRank},
	{"adaboost-rt", adaBoost{threshold: true}, TakesKernel | TakesRank},
	{"transfer-gram", transferMethod{form: transfer.Gram}, TakesRank | AlwaysTransfers},
	{transferMap, transferMethod{form: transfer.Map}, TakesRank | AlwaysTransfers},
	{"kriging", krigingMethod{}, 0},
	{"idw", idw{}, 0},
	{"gasm", gasmMethod{}, NeedsRoads},
}

// A Row names a method, and says which options apply to it.
type Row struct {
	Name   string
	Method Method
	Traits Traits
}

// Traits are a set of the constants below.
type Traits uint8

// The traits.
const (
	TakesKernel Traits = 1 << iota
	TakesRank
	AlwaysTransfers // so that it cannot be told not to
	NeedsRoads
)

// Named returns a method's row. An empty name is the default's.
func Named(name string) (row Row, found bool) {
	i := slices.IndexFunc(Table, func(r Row) bool { return r.Name == name })
	return Table[max(i, 0)], i >= 0 || name == ""
}

// A Method says how dark sensors are estimated.
type Method interface {
	// Learn adds to a new survey, which has its screening and kriging, what else the method learns of the whole network.
	Learn(s *spatial.Survey, h series.Screened)
	// Estimators returns the estimators for a sensor that has no model, the best first.
	// The survey may have been made for another method.
	Estimators(s *spatial.Survey) []spatial.Estimator
}

// A Modeller is a method that also fits a model for each dark sensor.
type Modeller interface {
	Method
	// Plan says how to fit the model of a target, which has the given number of labelled steps.
	Plan(s *spatial.Survey, o ekmc.Options, target, labelled int) *ekmc.Plan
}

// learnsNothing is embedded by a method that needs no more than every survey has.
type learnsNothing struct{}

func (learnsNothing) Learn(*spatial.Survey, series.Screened) {}
