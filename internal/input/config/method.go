package config

import (
	"slices"

	"ekmcd/imputer"
)

// TakesKernel reports whether naming a kernel changes a method. The others have none, or a fixed set.
func TakesKernel(method string) bool {
	return slices.Contains([]string{"ekmc", "kmc", "joint", "linear", "adaboost", "adaboost-rt"}, method)
}

// TakesRank reports whether a method has factors whose number can be limited.
func TakesRank(method string) bool {
	return slices.Contains([]string{"ekmc", "kmc", "joint", "multi-kernel", "adaboost", "adaboost-rt"}, method) || alwaysBorrows(method)
}

func alwaysBorrows(method string) bool { return method == "transfer-gram" || method == "transfer-map" }

// Ignored returns the options that are set although the method would ignore them.
func Ignored(m imputer.Method) (problems []imputer.Problem) {
	refuse := func(key string, ignored bool) {
		if ignored {
			problems = append(problems, imputer.Problem{Key: key, Cause: "does not apply to the method " + m.Name})
		}
	}
	refuse("kernel", m.Kernel != "" && !TakesKernel(m.Name))
	refuse("rank", m.Rank > 0 && !TakesRank(m.Name))
	refuse("transfer", m.Alone && alwaysBorrows(m.Name))
	return problems
}
