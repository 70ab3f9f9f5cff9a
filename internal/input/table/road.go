package table

import (
	"regexp"
	"strings"
)

var (
	roadNames  = strings.Fields("road carriageway route")
	alongNames = strings.Fields("along alongm alongkm chainage chainagem chainagekm km kilometre kilometer milepost postmile")

	inKilometres = regexp.MustCompile(`(?i)km|kilomet`)
	inMiles      = regexp.MustCompile(`(?i)mile|\bmi\b`)
	kmPlusMetres = regexp.MustCompile(`^(\d+)\+(\d{3}([.,]\d+)?)$`)
)

// roadColumns are those of a list that place its sensors on roads. Only one method needs them, so a
// cell that cannot be read is no error here: the sensor has no place, and that method says so.
type roadColumns struct {
	road, along int
	metres      float64 // in the unit of along
	mark        mark
}

func (l *sensorFile) findRoadColumns() roadColumns {
	c := roadColumns{road: l.header.named("", roadNames), along: l.header.named("", alongNames), metres: 1}
	switch name := l.header.cell(c.along); {
	case c.along < 0:
		return c
	case inKilometres.MatchString(name):
		c.metres = 1000
	case inMiles.MatchString(name):
		c.metres = 1609.344
	}
	var err error
	if c.mark, err = l.chooseMark([]int{c.along, l.x, l.y}); err != nil {
		c.mark = "" // only whole numbers are unambiguous
	}
	return c
}

// place returns a row's road, and how many metres along it the sensor is, if the row says.
func (c roadColumns) place(r record) (road string, along float64, ok bool) {
	road, cell, unit := strings.ToLower(r.cell(c.road)), r.cell(c.along), c.metres
	if parts := kmPlusMetres.FindStringSubmatch(cell); parts != nil {
		cell, unit = parts[1]+parts[2], 1
	}
	along, ok = c.mark.parse(cell)
	if !ok || c.mark == "" && strings.ContainsAny(cell, ".,") {
		return road, 0, false
	}
	return road, along * unit, true
}
