package timetext

import "time"

// ClocksChangeAfter reports whether a zone's offset changes within a year after t.
func ClocksChangeAfter(t time.Time, zone *time.Location) bool {
	_, offset := t.In(zone).Zone()
	for month := 1; month <= 12; month++ {
		if _, later := t.AddDate(0, month, 0).In(zone).Zone(); later != offset {
			return true
		}
	}
	return false
}

// JumpOver returns when the clocks of a zone skipped wall, a time for which [Instants] finds none.
func JumpOver(wall time.Time, zone *time.Location) time.Time {
	_, offset := wall.Add(-24 * time.Hour).In(zone).Zone()
	jump, _ := wall.Add(-time.Duration(offset) * time.Second).In(zone).ZoneBounds()
	return jump.UTC()
}
