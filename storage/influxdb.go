package storage

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	influxdb2 "github.com/influxdata/influxdb-client-go/v2"
	"github.com/influxdata/influxdb-client-go/v2/api"
	influxhttp "github.com/influxdata/influxdb-client-go/v2/api/http"
)

// InfluxDBOptions say where points go.
type InfluxDBOptions struct {
	URL          string
	Token        string // "user:password" for InfluxDB 1.8
	Organization string
	Bucket       string        // "database" or "database/policy" for InfluxDB 1.8
	TLS          *tls.Config   // nil trusts the system's authorities
	Timeout      time.Duration // of one request; 0 means none
}

// InfluxDB is a bucket of an InfluxDB server. It is safe for concurrent use.
type InfluxDB struct {
	client influxdb2.Client
	writer api.WriteAPIBlocking
	bucket string
}

// NewInfluxDB does not contact the server.
func NewInfluxDB(o InfluxDBOptions) (*InfluxDB, error) {
	if u, err := url.Parse(o.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("InfluxDB's URL must look like http://host:8086")
	}
	options := influxdb2.DefaultOptions().SetApplicationName("ekmcd").SetTLSConfig(o.TLS)
	options.HTTPClient().Timeout = o.Timeout
	client := influxdb2.NewClientWithOptions(o.URL, o.Token, options)
	return &InfluxDB{client, client.WriteAPIBlocking(o.Organization, o.Bucket), o.Bucket}, nil
}

// Close releases idle connections.
func (db *InfluxDB) Close() { db.client.Close() }

// An UnavailableError says that InfluxDB did not serve a request, and may later.
type UnavailableError struct {
	Status     int           // HTTP status; 0 without an answer
	RetryAfter time.Duration // how long the server asked us to wait, if it did
	Cause      string
}

func (e *UnavailableError) Error() string {
	switch {
	case e.Status == 0:
		return "InfluxDB does not answer: " + e.Cause
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return "InfluxDB refuses the token: " + e.Cause
	case e.Status == http.StatusNotFound, strings.Contains(e.Cause, "retention policy not found"):
		return "InfluxDB has no such bucket: " + e.Cause
	}
	return fmt.Sprintf("InfluxDB answers %d: %s", e.Status, e.Cause)
}

func unavailable(answer *influxhttp.Error) *UnavailableError {
	return &UnavailableError{answer.StatusCode, time.Duration(answer.RetryAfter) * time.Second, answer.Error()}
}

// Write stores the points in order. Its errors are [*RejectedError] and [*UnavailableError].
func (db *InfluxDB) Write(ctx context.Context, points []Point) error {
	var rejected RejectedError
	if err := db.post(ctx, encode(points, &rejected), &rejected); err != nil {
		return err
	}
	return rejected.orNil()
}

// post sends whole lines, halving them when the server finds them too many or one of them malformed.
func (db *InfluxDB) post(ctx context.Context, lines []byte, rejected *RejectedError) error {
	if len(lines) == 0 {
		return nil
	}
	err := db.writer.WriteRecord(ctx, string(lines))
	answer, ok := errors.AsType[*influxhttp.Error](err)
	if !ok {
		return err
	}

	// A 400 can also be about the request, such as its organization, and must then cost no points.
	cause := answer.Error()
	invalid := answer.StatusCode == http.StatusBadRequest || answer.StatusCode == http.StatusUnprocessableEntity
	malformed := invalid && strings.Contains(cause, "pars")
	tooLarge := answer.StatusCode == http.StatusRequestEntityTooLarge
	first, second := halve(lines)
	switch {
	case invalid && strings.Contains(cause, "partial write"):
		rejected.add(dropped(cause), cause)
		return nil
	case (malformed || tooLarge) && len(second) > 0:
		if err := db.post(ctx, first, rejected); err != nil {
			return err
		}
		return db.post(ctx, second, rejected)
	case malformed:
		rejected.add(1, cause)
		return nil
	}
	return unavailable(answer)
}

// halve splits lines near their middle. The second half is empty if there is only one line.
func halve(lines []byte) (first, second []byte) {
	end := bytes.LastIndexByte(lines[:len(lines)/2], '\n')
	if end < 0 {
		end = bytes.IndexByte(lines, '\n')
	}
	return lines[:end+1], lines[end+1:]
}

var droppedCount = regexp.MustCompile(`dropped=(\d+)`)

// dropped returns how many points a partial write lost: what its message says, and at least one.
func dropped(message string) int {
	n := 0
	if m := droppedCount.FindStringSubmatch(message); m != nil {
		n, _ = strconv.Atoi(m[1])
	}
	return max(n, 1)
}
