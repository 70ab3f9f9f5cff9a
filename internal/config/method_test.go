package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ekmcd/imputer"
)

func TestMethodKeys(t *testing.T) {
	write := folder(t)
	c := mustLoad(t, write(network+"method = 'kmc'\nkernel = 'cosine'\nrank = 5\ntransfer = false\nhorizon = 2\nlevels = [35, 75.5]"))
	want := imputer.Method{Name: "kmc", Kernel: "cosine", Rank: 5, Horizon: 2, Alone: true, Levels: []float64{35, 75.5}}
	if diff := cmp.Diff(want, c.Networks[0].Settings.Method); diff != "" {
		t.Error(diff)
	}
	for keys, want := range map[string]string{
		"method = 'idw'\nkernel = 'rbf'":             "kernel: does not apply to the method idw",
		"method = 'shared-knn'\nrank = 3":            "rank: does not apply to the method shared-knn",
		"method = 'transfer-gram'\ntransfer = false": "transfer: does not apply",
		"horizon = 3":       "horizon: is 3, not from 0 to the lag",
		"levels = [75, 35]": "levels: must be finite and ascend",
	} {
		if _, err := Load(write(network + keys)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", keys, err, want)
		}
	}
}
