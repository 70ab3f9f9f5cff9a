package pipeline

import "testing"

func TestALargeHeapMayGatherAQuarterOfGarbage(t *testing.T) {
	for mib, want := range map[uint64]int{0: 100, 128: 100, 256: 50, 512: 25, 4096: 25} {
		if got := garbagePercent(mib << 20); got != want {
			t.Errorf("%d MiB: %d%%, want %d%%", mib, got, want)
		}
	}
}
