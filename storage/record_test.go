package storage_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

func TestManyRecordsAreWrittenInBatches(t *testing.T) {
	batches := make(chan int, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines, err := testserver.ReadLines(r)
		if err != nil {
			t.Error(err)
		}
		batches <- bytes.Count(lines, []byte("\n"))
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()
	record := storage.Record{Measurement: "health", Fields: map[string]float64{"dark": 1}, Time: time.Unix(1, 0)}
	check(t, client(t, server.URL, "token", "bucket").WriteRecords(t.Context(), slices.Repeat([]storage.Record{record}, 7000)))
	same(t, len(batches), 2)
	same(t, []int{<-batches, <-batches}, []int{5000, 2000})
}
