// Package doctest checks the manual: it runs the tutorial and the how-to pages' examples, and follows every link.
package doctest

import (
	"log"
	"os"
	"testing"

	"ekmcd/internal/dev/testserver"
)

// root is the top of the repository.
const root = "../../.."

func TestMain(m *testing.M) {
	if _, err := testserver.Influxd(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}
