package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ekmcd/internal/sensor"
)

// MaxIDLength is the length in bytes of the longest sensor id.
const MaxIDLength = 256

// A sensorFile is a list of sensors that is being read.
type sensorFile struct {
	*csvFile
	id, x, y, hidden int // columns
	geographic       bool
	mark             mark
	roads            roadColumns
	lives            lifeColumns
	attributes       []int // columns
	attributeMark    mark
}

// ReadSensors reads a list of sensors: id, lat and lon (or x and y in metres), and optionally
// hidden, road, along, installed, retired, cadence and the attributes that o names. The file is a table, or GeoJSON.
func ReadSensors(path string, o Options) ([]sensor.Sensor, error) {
	s, err := openCSV(path, o)
	if err != nil {
		return nil, err
	}
	return readSensors(s)
}

func readSensors(s *csvFile) ([]sensor.Sensor, error) {
	l := sensorFile{csvFile: s}
	if err := l.findColumns(); err != nil {
		return nil, err
	}
	if err := l.findAttributeColumns(); err != nil {
		return nil, err
	}
	l.roads, l.lives = l.findRoadColumns(), l.findLifeColumns()
	var sensors []sensor.Sensor
	lineOf := map[string]int{}
	for r, err := range l.body() {
		if err != nil {
			return nil, err
		}
		if r.cell(l.id) == "" && !hasDigit(r.cell(l.x)+r.cell(l.y)) {
			continue // a row of units
		}
		s, err := l.sensor(r)
		switch {
		case err != nil:
			return nil, err
		case lineOf[s.ID] > 0 && isPlaceholder(s.ID):
			return nil, l.errorf(r.line, "%q is a placeholder, not an id; give each sensor an id of its own, or remove its row", s.ID)
		case lineOf[s.ID] > 0:
			return nil, l.errorf(r.line, "sensor %q is already at %s; give each sensor an id of its own", s.ID, l.locate(lineOf[s.ID]))
		case len(sensors) == sensor.MaxCount:
			return nil, l.errorf(r.line, "more than %d sensors; split the network", sensor.MaxCount)
		}
		lineOf[s.ID] = r.line
		sensors = append(sensors, s)
	}
	if len(sensors) == 0 {
		return nil, l.errorf(0, "there is no sensor below the header")
	}
	return sensors, nil
}

func (l *sensorFile) findColumns() (err error) {
	if err := l.findHeader(); err != nil {
		return err
	}
	if l.id, err = l.column("the ids", "id-column", l.IDColumn, sensorNames); err != nil {
		return err
	}
	l.hidden = l.header.named("", hiddenNames)
	l.geographic = l.LatColumn+l.LonColumn != "" ||
		l.XColumn+l.YColumn == "" && (l.header.named("", latNames) >= 0 || l.header.named("", xNames) < 0)
	if l.geographic {
		if l.y, err = l.column("the latitudes", "lat-column", l.LatColumn, latNames); err != nil {
			return err
		}
		l.x, err = l.column("the longitudes", "lon-column", l.LonColumn, lonNames)
		return err
	}
	if l.x, err = l.column("x", "x-column", l.XColumn, xNames); err != nil {
		return err
	}
	if l.y, err = l.column("y", "y-column", l.YColumn, yNames); err != nil {
		return err
	}
	l.mark, err = l.chooseMark([]int{l.x, l.y})
	return err
}

// findHeader takes the row that names a coordinate or else, if the first full row holds no number, that one.
func (l *sensorFile) findHeader() error {
	if l.isJSON() {
		return l.convertGeoJSON()
	}
	head, given := l.head(), cmp.Or(l.LatColumn, l.YColumn)
	_, err := strconv.Atoi(given)
	numbered := err == nil
	if numbered {
		given = ""
	}
	var found bool
	l.header, found = mostFilled(slices.DeleteFunc(slices.Clone(head), func(r record) bool {
		return r.named(given, slices.Concat(latNames, yNames)) < 0 || slices.ContainsFunc(r.cells, isNumber)
	}))
	if found {
		return nil
	}
	i := slices.IndexFunc(head, func(r record) bool { return r.width() >= 3 })
	switch {
	case i < 0:
		return l.errorf(0, "no row has an id and two coordinates; if cells are not separated by %q, set %s", l.delimiter, l.name("delimiter"))
	case !slices.ContainsFunc(head[i].cells, isNumber):
		l.header = head[i]
	case !numbered:
		return l.errorf(head[i].line, "there is no header such as id,lat,lon; add one, or number the columns with %s, %s and %s",
			l.name("id-column"), l.name("lat-column"), l.name("lon-column"))
	default:
		for n := range head[i].width() {
			l.header.cells = append(l.header.cells, strconv.Itoa(n+1))
		}
	}
	return nil
}

func (l *sensorFile) sensor(r record) (sensor.Sensor, error) {
	least := l.header.width()
	for l.hidden == least-1 || l.lives.has(least-1) {
		least--
	}
	if err := l.checkWidth(r, least); err != nil {
		return sensor.Sensor{}, err
	}
	s := sensor.Sensor{ID: r.cell(l.id), Geographic: l.geographic, Life: l.lives.life(r)}
	s.Road, s.Along, s.HasAlong = l.roads.place(r)
	var errPosition, errHidden, errAttributes error
	s.X, s.Y, errPosition = l.position(r.cell(l.x), r.cell(l.y))
	s.Hidden, errHidden = hidden(r.cell(l.hidden))
	s.Attributes, errAttributes = l.readAttributes(r)
	if err := cmp.Or(checkID(s.ID), errPosition, errHidden, errAttributes); err != nil {
		return s, l.errorf(r.line, "sensor %.60q: %v", s.ID, err)
	}
	return s, nil
}

func (l *sensorFile) position(east, north string) (x, y float64, err error) {
	if isMissing(east) || isMissing(north) {
		return 0, 0, errors.New("it has no position; give it one, or remove the row")
	}
	if !l.geographic {
		x, xOK := l.mark.parse(east)
		y, yOK := l.mark.parse(north)
		if !xOK || !yOK {
			return 0, 0, fmt.Errorf("x %.40q and y %.40q are not both numbers with a decimal %s", east, north, l.mark)
		}
		return x, y, nil
	}
	x, xOK := degrees(east, "EW")
	y, yOK := degrees(north, "NS")
	switch {
	case !xOK || !yOK:
		return 0, 0, fmt.Errorf("latitude %.40q and longitude %.40q are not both angles such as 48.855 or 48°51'18N", north, east)
	case y < -90 || y > 90 || x < -180 || x > 360:
		return 0, 0, fmt.Errorf("latitude %s, longitude %s is not on the globe; if they are swapped, set %s and %s; if they are metres, %s and %s",
			north, east, l.name("lat-column"), l.name("lon-column"), l.name("x-column"), l.name("y-column"))
	}
	return x, y, nil
}

func hidden(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "yes", "y", "t", "x", "1", "1.0", "hidden":
		return true, nil
	case "false", "no", "n", "f", "", "-", "0", "0.0":
		return false, nil
	}
	return false, fmt.Errorf("hidden is %.40q, not true or false", cell)
}

// checkID refuses an id that could not be stored and read back unchanged.
func checkID(id string) error {
	switch {
	case id == "":
		return errors.New("the id is empty; give the sensor an id of its own, or remove the row")
	case len(id) > MaxIDLength:
		return fmt.Errorf("the id is longer than %d bytes", MaxIDLength)
	case !utf8.ValidString(id):
		return errors.New("the id is not UTF-8; save the file as CSV in UTF-8")
	case strings.ContainsFunc(id, unicode.IsControl):
		return errors.New("the id holds a tab, a line break or another control character, which InfluxDB would alter")
	case strings.HasSuffix(id, `\`):
		return errors.New("the id ends in a backslash, which InfluxDB refuses")
	}
	return nil
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func isNumber(cell string) bool {
	_, withPoint := point.parse(cell)
	_, withComma := comma.parse(cell)
	return withPoint || withComma
}
