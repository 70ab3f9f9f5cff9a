package status

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"ekmcd/internal/engine"
)

// Fetch asks the daemon at a URL for its report.
func Fetch(ctx context.Context, url string) (r Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // a daemon answers from memory, so this only ends a hang
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(url, "/")+"/status", nil)
	if err != nil {
		return r, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return r, fmt.Errorf("is the daemon running? %w", err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&r); err != nil || r.Networks == nil {
		return r, fmt.Errorf("%s answers %s, and not with ekmcd's status", url, response.Status)
	}
	return r, nil
}

const standingBy = "standing by: this daemon has no shard"

// Line sums the report up, for systemd. While the daemon is not ready, it leaves out the networks that have no other problem.
func (r Report) Line() string {
	var parts []string
	if r.NotReady != "" {
		parts = append(parts, r.NotReady)
	}
	for _, n := range r.Networks {
		var problems strings.Builder
		for _, p := range n.Problems {
			if !strings.Contains(r.NotReady, p.String()) {
				problems.WriteString(", " + p.String())
			}
		}
		if r.NotReady == "" || problems.Len() > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d sensors, %d dark, %d suspect%s", n.Label(), len(n.Sensors), n.Count(engine.Dark), n.Count(engine.Suspect), &problems))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), standingBy)
}

// WriteTable writes a row for each network, the audit's figures, and then whatever needs attention.
func (r Report) WriteTable(to io.Writer) error {
	var notes strings.Builder
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	if r.Stalled != "" {
		fmt.Fprintln(&notes, r.Stalled)
	}
	if r.NotReady != "" {
		fmt.Fprintf(&notes, "not ready: %s\n", r.NotReady)
	} else if len(r.Networks) == 0 {
		fmt.Fprintln(&notes, standingBy)
	}
	fmt.Fprint(w, "NETWORK\tNEWEST STEP\tSENSORS\tDARK\tSUSPECT\tMODELS\tWAITING\tREFUSED\n")
	for _, n := range r.Networks {
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\n", n.Label(), stamp(n.Step), len(n.Sensors),
			n.Count(engine.Dark), n.Count(engine.Suspect), n.Models(), n.Pending, n.Refusals())
		for _, note := range n.Notes() {
			fmt.Fprintf(&notes, "%s: %s\n", n.Label(), printable(note))
		}
	}
	r.writeAudit(w)
	r.writeShards(w)
	_, err := io.WriteString(w, "\n"+notes.String()) // the rows are only buffered until now
	return cmp.Or(err, w.Flush())
}

// writeAudit writes a second table, if the audit has any figures.
func (r Report) writeAudit(w io.Writer) {
	header := "\nAUDIT\tFROM\tGAP (STEPS)\tOUTCOMES\tERROR\tIDW'S ERROR\tBIAS\tCOVERAGE\tSTORED ESTIMATES' ERROR\n"
	for _, n := range r.Networks {
		for _, f := range n.Audit {
			stored := "-"
			if f.StoredError > 0 {
				stored = rounded(f.StoredError)
			}
			fmt.Fprintf(w, "%s%s\t%s\t%s\t%d\t%s\t%s\t%s\t%.0f%%\t%s\n", header, n.Label(), f.Source, f.Age, f.Outcomes,
				rounded(f.Error), rounded(f.IDWError), rounded(f.Bias), 100*f.Coverage, stored)
			header = ""
		}
	}
}

// writeShards writes a table of who serves each shard of a cluster.
func (r Report) writeShards(w io.Writer) {
	header := "\nSHARD\tSERVED BY\n"
	for _, s := range r.Shards {
		member := cmp.Or(s.Member, "nobody")
		if s.Member == r.Member {
			member += " (this daemon)"
		}
		fmt.Fprintf(w, "%s%s/%s\t%s\n", header, s.Network, s.Shard, printable(member))
		header = ""
	}
}

// rounded writes an error with three digits, or as a whole number if it has more.
func rounded(v float64) string {
	if math.Abs(v) >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

// Notes returns what needs attention.
func (n Network) Notes() (notes []string) {
	list := func(what string, ids []string) {
		const shown = 10
		if len(ids) > shown {
			notes = append(notes, fmt.Sprintf("%s: %s and %d more", what, quotedList(ids[:shown]), len(ids)-shown))
		} else if len(ids) > 0 {
			notes = append(notes, fmt.Sprintf("%s: %s", what, quotedList(ids)))
		}
	}
	for _, p := range n.Problems {
		notes = append(notes, p.String())
	}
	if n.Backfill.Recent() {
		notes = append(notes, n.Backfill.String())
	}
	ids := map[engine.State][]string{}
	for _, s := range n.Sensors {
		ids[s.State] = append(ids[s.State], s.ID)
	}
	list("dark", ids[engine.Dark])
	list("suspect", ids[engine.Suspect])
	notes = append(notes, n.suspicions()...)
	var excluded []string
	for _, s := range n.Sensors {
		if s.State == engine.Excluded {
			excluded = append(excluded, strings.TrimSuffix(s.ID+": "+s.Reason, ": "))
		}
	}
	list("excluded", excluded)
	list("not in the sensor list", n.Unknown)
	for _, reason := range slices.Sorted(maps.Keys(n.Refused)) {
		note := fmt.Sprintf("refused as %s: %d", reason, n.Refused[reason])
		if last, ok := n.LastRefused[reason]; ok {
			note += fmt.Sprintf(", last at %s on %s: %s", stamp(last.Time), last.Subject, last.Detail)
		}
		notes = append(notes, note)
	}
	return notes
}

// suspicions says of the first few suspect sensors why, and since when.
func (n Network) suspicions() (notes []string) {
	for _, s := range n.Sensors {
		if s.SuspectCause != "" && len(notes) < maxNamed {
			notes = append(notes, fmt.Sprintf("%s is suspect: %s since %s", Quoted(s.ID), s.SuspectCause, stamp(s.SuspectSince)))
		}
	}
	return notes
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return "none yet"
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}
