package storage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A meaning is what an answer of the server says about a request.
type meaning int

const (
	tryLater     meaning = iota // nothing is known to be stored; also the meaning of every answer that no rule names
	acknowledged                // every line is stored
	partlyStored                // the message counts the lines that were dropped, and the others are stored
	badLine                     // some line can never be stored, and the others may not have been
	tooOld                      // the same, because of the bucket's retention period
	tooLarge                    // the server does not take so large a request
	tooSlow                     // the request did not finish, and a smaller one may
	noGzip                      // the server may not take a compressed request
	refused                     // the server does not run the query
)

// noAnswer is the status of a request that got no whole answer.
const noAnswer = 0

// A rule gives a meaning to the answers that have one of its statuses, and a message that matches its pattern.
type rule struct {
	statuses []int
	pattern  *regexp.Regexp // nil matches every message
	meaning  meaning
}

// droppedCount is how InfluxDB 1 and 2 report a partial write.
var droppedCount = regexp.MustCompile(`partial write.* dropped=([1-9]\d*)`)

// notConnected matches the errors that come before any of a request is sent, so that its size cannot be the cause.
var notConnected = regexp.MustCompile(`\bdial tcp\b|\bx509: |TLS handshake|HTTP response to HTTPS client`)

// In both tables the first rule that matches counts. A status alone never costs a point:
// a 400 can be about the organization, a 403 about the token, and a 200 can come from a proxy.
var (
	writeRules = []rule{
		{[]int{204}, nil, acknowledged},
		{[]int{400, 422}, droppedCount, partlyStored},
		{[]int{400, 422}, regexp.MustCompile(`unable to parse( '| line| points|$)`), badLine}, // before the next, since it quotes the line
		{[]int{201, 400, 403, 422}, regexp.MustCompile(`(?i)(beyond|outside|older than)( of)?( the)?( bucket's)? retention`), tooOld},
		{[]int{201, 400, 422}, regexp.MustCompile(`(?i)partial write|line protocol|parsing failed for write_lp|on line\(s\)|(type|schema) conflict|invalid column type`), badLine},
		{[]int{413}, nil, tooLarge},
		{[]int{415, 502}, nil, noGzip},
		{[]int{noAnswer}, regexp.MustCompile(`malformed MIME header`), noGzip}, // InfluxDB 1 quotes the bytes in a header, which also causes the 502
		{[]int{500, 501}, regexp.MustCompile(`(?i)gzip|encoding|compress`), noGzip},
		{[]int{noAnswer}, notConnected, tryLater},
		{[]int{noAnswer, 408, 504}, nil, tooSlow},
	}
	// A query fails with 200 if the answer holds an error.
	queryRules = []rule{
		{[]int{200}, regexp.MustCompile(`^` + errNoResults.Error() + `|max-concurrent-queries|engine is closed|shutdown|interrupted`), tryLater},
		{[]int{200}, regexp.MustCompile(`(?i)timeout`), tooSlow},
		{[]int{200, 400, 401, 403, 404, 405, 422, 501}, nil, refused},
		{[]int{noAnswer}, notConnected, tryLater},
		{[]int{noAnswer, 408, 413, 500, 502, 504}, nil, tooSlow},
	}
)

// An answer is what came of one request.
type answer struct {
	status     int
	message    string // on one line
	retryAfter time.Duration
}

func (a answer) meaning(rules []rule) meaning {
	for _, r := range rules {
		if slices.Contains(r.statuses, a.status) && (r.pattern == nil || r.pattern.MatchString(a.message)) {
			return r.meaning
		}
	}
	return tryLater
}

// cause returns the message, cut to a length that suits a log or a status line.
func (a answer) cause() string { return fmt.Sprintf("%.400s", a.message) }

func (a answer) unavailable() *UnavailableError {
	return &UnavailableError{Status: a.status, RetryAfter: a.retryAfter, Cause: a.cause()}
}

// answer takes the message from the body, where each version of InfluxDB has it under another key.
func (r reply) answer() answer {
	response, body := r.Response, r.body
	var keys struct{ Message, Error string }
	_ = json.Unmarshal(body, &keys) // any other body is its own message
	message := cmp.Or(keys.Message, keys.Error, string(body), response.Header.Get("X-Influxdb-Error"))
	if location, err := response.Location(); err == nil {
		message = "a redirect to " + location.Host + location.EscapedPath() // its query may hold a secret
	} else if strings.HasPrefix(http.DetectContentType(body), "text/html") {
		message = "a web page, perhaps of a proxy"
	}
	a := answer{status: response.StatusCode, message: oneLine(strings.TrimSuffix(response.Status+": "+message, ": "))}
	wait := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(wait, 10, 31); err == nil {
		a.retryAfter = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(wait); err == nil {
		a.retryAfter = max(time.Until(until), 0)
	}
	return a
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r <= ' ' }), " ")
}

// An UnavailableError says that InfluxDB did not serve a request, and may later.
type UnavailableError struct {
	Status     int           // HTTP status; 0 without an answer
	RetryAfter time.Duration // how long the server asked us to wait, if it did
	Cause      string
}

func (e *UnavailableError) Error() string {
	switch {
	case e.Status == noAnswer:
		return "InfluxDB does not answer: " + e.Cause
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return "InfluxDB refuses the token: " + e.Cause
	case e.Status == http.StatusNotFound, strings.Contains(e.Cause, "retention policy not found"):
		return "InfluxDB has no such bucket: " + e.Cause
	case e.Status < http.StatusBadRequest:
		return "InfluxDB does not confirm the request: " + e.Cause
	}
	return fmt.Sprintf("InfluxDB answers %d: %s", e.Status, e.Cause)
}

// TooSlow reports whether the request began and did not finish, so that one with fewer points may succeed.
func (e *UnavailableError) TooSlow() bool {
	return answer{status: e.Status, message: e.Cause}.meaning(writeRules) == tooSlow
}

// A QueryError says that InfluxDB took a query and would not run it: asking again will not help.
type QueryError string

func (e QueryError) Error() string { return "InfluxDB refuses the query: " + string(e) }
