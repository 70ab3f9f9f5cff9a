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
