package evaluate

import "strings"

// descriptions say what each method does, for a reader of the report who has not seen the manual.
var descriptions = map[string]string{
	"ekmc":          "ekmcd's default. It learns from the sensor's own history how it follows its neighbours, with an ensemble of kernel matrix completions, trees and a spatial estimate.",
	"kmc":           "A single kernel matrix completion, learnt from the sensor's own history.",
	"joint":         "One kernel matrix completion for all the sensors that are dark together.",
	"shared-knn":    "One model for all sensors, on the recent readings of a sensor's nearest neighbours.",
	"linear":        "A ridge regression on the neighbours' readings, learnt from the sensor's own history.",
	"multi-kernel":  "Completions with periodic, Laplacian and polynomial kernels, combined by boosting.",
	"adaboost":      "Several rounds of kmc, combined by AdaBoost.R2.",
	"adaboost-rt":   "Several rounds of kmc, combined by AdaBoost.RT.",
	"transfer-gram": "Like transfer-map, but it also borrows which steps are alike, so its correction need not be linear. It is for a sensor with little history.",
	"transfer-map":  "A spatial estimate with a linear correction, whose size and intervals are borrowed from the neighbours' history. It is for a sensor with little history.",
	"kriging":       "A baseline: a mean of the nearest sensors that report, weighted by how correlation falls with distance in this network. It ignores the sensor's own readings.",
	"idw":           "A baseline, inverse distance weighting: a mean of the nearest sensors that report, weighted by 1/distance². It ignores the sensor's own readings.",
	"gasm":          "A baseline for traffic, Treiber and Helbing's adaptive smoothing: a mean of the speeds along the road, which follows the waves of free and of congested traffic.",
}

// A description is that of one of the methods compared.
type description struct{ Method, Text string }

// describeMethods returns each method once, whatever its kernels, best first.
func (r *result) describeMethods() (all []description) {
	seen := map[string]bool{}
	for _, m := range r.Methods {
		method, _, _ := strings.Cut(m.Name, ":")
		if text, known := descriptions[method]; known && !seen[method] {
			seen[method], all = true, append(all, description{method, text})
		}
	}
	return all
}
