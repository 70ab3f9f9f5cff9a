package memory

import "testing"

func TestALargeHeapMayGatherASixthOfGarbage(t *testing.T) {
	for mib, want := range map[uint64]int{0: 100, 96: 100, 192: 50, 384: 24, 4096: 16} {
		if got := garbagePercent(mib << 20); got != want {
			t.Errorf("%d MiB: %d%%, want %d%%", mib, got, want)
		}
	}
}
