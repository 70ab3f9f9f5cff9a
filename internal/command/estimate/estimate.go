// Package estimate is ekmcd estimate and ekmcd grid: it puts a question of package place to a daemon, or answers it from files.
package estimate

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/console"
	"ekmcd/internal/engine"
	"ekmcd/internal/place"
)

const (
	askTimeout    = 2 * time.Minute // far more than a daemon needs for its largest grid, so this only ends a hang
	maxCauseBytes = 4096            // of a refusal
)

// A Request is a question, and where its answer goes.
type Request struct {
	batch.Input
	Grid       bool
	Parameters url.Values // of the route
	Out        string     // "-" is standard output
}

// FromFiles answers a request from its files. Warnings go to stderr.
func FromFiles(ctx context.Context, r Request, stdout, stderr io.Writer) error {
	job, _, err := r.Read(stderr)
	if err != nil {
		return err
	}
	network := &place.Network{Name: r.Readings.String(), Sensors: job.Sensors, Attributes: r.Table.Attributes, Zone: r.Table.Zone}
	parse := network.ParsePlace
	if r.Grid {
		parse = network.ParseGrid
	}
	query, err := parse(r.Parameters)
	if err != nil {
		return err
	}
	if query.Time.IsZero() {
		query.Time = job.Last
	}
	grid := job.Settings.Grid
	if step := grid.Index(query.Time); step < grid.Index(job.First) || step > grid.Index(job.Last) {
		return fmt.Errorf("%s is out of reach: %s has readings from %s to %s", query.Time.UTC().Format(time.RFC3339), r.Readings,
			job.First.UTC().Format(time.RFC3339), job.Last.UTC().Format(time.RFC3339))
	}
	job.Progress = console.Progress(stderr)
	return r.WriteWhole(r.Out, stdout, func(w io.Writer) error {
		places, err := batch.Places(ctx, job, query.Time)
		if err != nil {
			return err
		}
		if oldest, _, ok := places.Span(); !ok || query.Time.Before(oldest) {
			return fmt.Errorf("%s: %s: %w", r.Readings, query.Time.UTC().Format(time.RFC3339), engine.ErrNoEstimate)
		}
		network.Shards = []*engine.Places{places}
		answer, err := network.Answer(ctx, query)
		if err != nil {
			return err
		}
		return answer.Write(w)
	})
}

// FromDaemon has the daemon at a URL answer a request. What the daemon refuses is a [place.RefusalError].
func FromDaemon(ctx context.Context, r Request, daemon string, stdout, stderr io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	route := "/estimate"
	if r.Grid {
		route = "/grid"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(daemon, "/")+route+"?"+r.Parameters.Encode(), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("is the daemon running? To use files instead, give --sensors and --readings: %w", err)
	}
	defer response.Body.Close()
	if err := checkResponse(response); err != nil {
		return err
	}
	if cells := response.Header.Get(place.ElsewhereHeader); cells != "" {
		console.Linef(stderr, "warning: %s cells have no estimate, since other daemons of the cluster serve them", cells)
	}
	return r.WriteWhole(r.Out, stdout, func(w io.Writer) error {
		_, err := io.Copy(w, response.Body)
		return err
	})
}

// checkResponse returns a daemon's refusal, or says that something else has answered.
func checkResponse(response *http.Response) error {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // one that cannot be read is none of those below
	if response.StatusCode == http.StatusOK && slices.Contains([]string{"application/json", "application/geo+json", "text/csv"}, media) {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxCauseBytes))
	cause := strings.TrimSpace(string(body))
	if err != nil || response.StatusCode == http.StatusOK || media != "text/plain" || cause == "404 page not found" {
		asked := response.Request.URL
		return fmt.Errorf("%s answers %s for %s; it is not ekmcd, or is an older one", asked.Host, response.Status, asked.Path)
	}
	return place.RefusalError{Status: response.StatusCode, Cause: cause}
}
