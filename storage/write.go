package storage

import (
	"bytes"
	"compress/gzip"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

const (
	// compressFrom is the size in bytes from which a request is compressed. A smaller one is only a few packets.
	compressFrom = 4096
	// uncompressedFor is how long a refusal of gzip is believed, since it may have been a passing failure.
	uncompressedFor = time.Hour
)

// Write stores the points. Of several for one sensor and time, the last counts.
// Its errors are [*RejectedError] and [*UnavailableError].
func (db *InfluxDB) Write(ctx context.Context, points []Point) error {
	var rejected RejectedError
	if _, err := db.post(ctx, encode(points, &rejected), &rejected); err != nil {
		return err
	}
	return rejected.orNil()
}

// post stores whole lines. If the server refuses them together, it sends them in parts, so that only those
// that can never be stored are rejected. It returns what the first answer meant.
func (db *InfluxDB) post(ctx context.Context, lines []byte, rejected *RejectedError) (meaning, error) {
	if len(lines) == 0 {
		return acknowledged, nil
	}
	a := db.send(ctx, lines)
	first, second := halve(lines)
	switch m := a.meaning(writeRules); {
	case m == acknowledged:
		return m, nil
	case m == partlyStored:
		dropped, _ := strconv.Atoi(droppedCount.FindStringSubmatch(a.message)[1])
		rejected.add(min(dropped, countLines(lines)), a.cause())
		return m, nil
	case m == tooOld:
		return m, db.postByAge(ctx, lines, a, rejected)
	case (m == badLine || m == tooLarge) && len(second) > 0:
		_, err := db.post(ctx, first, rejected)
		if err == nil {
			_, err = db.post(ctx, second, rejected)
		}
		return m, err
	case m == badLine:
		rejected.add(1, a.cause())
		return m, nil
	default:
		return m, a.unavailable()
	}
}

// postByAge stores what it can of lines that were refused as too old. It searches for the start of the
// retention period: if the lines of one time are too old, so are all earlier ones, and those are not sent.
func (db *InfluxDB) postByAge(ctx context.Context, lines []byte, refusal answer, rejected *RejectedError) error {
	older, middle, newer := splitByTime(lines)
	if len(older)+len(newer) == 0 {
		rejected.add(countLines(lines), refusal.cause())
		return nil
	}
	m, err := db.post(ctx, middle, rejected)
	if err != nil {
		return err
	}
	if m == tooOld && timeOf(middle) < time.Now().UnixNano() { // a server may use the same words for a time too far ahead
		rejected.add(countLines(older), refusal.cause())
	} else if _, err := db.post(ctx, older, rejected); err != nil {
		return err
	}
	_, err = db.post(ctx, newer, rejected)
	return err
}

// send makes a request for the lines: compressed, and then uncompressed if that may be what the server refused.
// A server that knows nothing of gzip finds the lines malformed.
func (db *InfluxDB) send(ctx context.Context, lines []byte) answer {
	if at := db.gzipRefused.Load(); len(lines) < compressFrom || at != nil && time.Since(*at) < uncompressedFor {
		a := db.request(ctx, lines, false)
		if a.meaning(writeRules) == tooSlow {
			db.gzipRefused.Store(nil) // compression is worth another try
		}
		return a
	}
	a := db.request(ctx, compress(lines), true)
	if m := a.meaning(writeRules); m == noGzip || m == badLine || m == tryLater && a.status == http.StatusBadRequest {
		a = db.request(ctx, lines, false)
		if a.meaning(writeRules) == acknowledged {
			db.gzipRefused.Store(new(time.Now()))
		}
	}
	return a
}

func (db *InfluxDB) request(ctx context.Context, body []byte, compressed bool) answer {
	params := url.Values{"org": {db.organization}, "bucket": {db.bucket}, "precision": {"ns"}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, db.client.HTTPService().ServerAPIURL()+"write?"+params.Encode(), bytes.NewReader(body))
	if err != nil {
		return answer{message: err.Error()}
	}
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	if compressed {
		request.Header.Set("Content-Encoding", "gzip")
	}
	response, err := db.do(request)
	if err != nil {
		return answer{message: oneLine(err.Error())}
	}
	return response.answer()
}

// takesWrites sends a write without lines. InfluxDB 2 answers that with 400, once it has accepted the token and the bucket.
func (db *InfluxDB) takesWrites(ctx context.Context) bool {
	a := db.request(ctx, nil, false)
	return a.status == http.StatusNoContent || a.status == http.StatusBadRequest
}

func compress(lines []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a buffer cannot fail
	_, _ = w.Write(lines)
	_ = w.Close()
	return packed.Bytes()
}

func countLines(lines []byte) int { return bytes.Count(lines, []byte{'\n'}) }

// halve splits lines near their middle. The second half is empty if there is only one line.
func halve(lines []byte) (first, second []byte) {
	end := bytes.LastIndexByte(lines[:len(lines)/2], '\n')
	if end < 0 {
		end = bytes.IndexByte(lines, '\n')
	}
	return lines[:end+1], lines[end+1:]
}

// splitByTime returns the lines before, at and after their median time, each in their order.
func splitByTime(lines []byte) (older, middle, newer []byte) {
	var times []int64
	for line := range bytes.Lines(lines) {
		times = append(times, timeOf(line))
	}
	slices.Sort(times)
	times = slices.Compact(times)
	median := times[len(times)/2]
	for line := range bytes.Lines(lines) {
		switch t := timeOf(line); {
		case t < median:
			older = append(older, line...)
		case t > median:
			newer = append(newer, line...)
		default:
			middle = append(middle, line...)
		}
	}
	return older, middle, newer
}

// timeOf returns the time of the last of the lines, in nanoseconds.
func timeOf(lines []byte) int64 {
	nanos, _ := strconv.ParseInt(string(bytes.TrimSpace(lines[bytes.LastIndexByte(lines, ' ')+1:])), 10, 64) // the encoder wrote it
	return nanos
}
