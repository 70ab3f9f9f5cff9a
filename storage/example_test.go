package storage_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"ekmcd/storage"
)

// A file takes the same lines as InfluxDB does.
func ExampleFile() {
	dir, err := os.MkdirTemp("", "points")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	file := storage.File{Path: filepath.Join(dir, "points.lp")}
	err = file.Write(context.Background(), []storage.Point{{
		Measurement: "air", Sensor: "park", Time: time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC),
		Value: 18.5, Lower: 18, Upper: 19, Expected: 18.5, Imputed: true, Method: "ekmc",
	}})
	if err != nil {
		fmt.Println(err)
		return
	}
	lines, _ := os.ReadFile(file.Path)
	fmt.Print(string(lines))
	// Output:
	// air,sensor=park value=18.5,lower=18,upper=19,imputed=true,method="ekmc",suspect=false,expected=18.5,excluded=false 1714564800000000000
}

// A checkpoint is a set of named parts, which are replaced together.
func ExampleCheckpoint() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "state")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	state, err := storage.OpenStateDir(dir)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer state.Close()

	checkpoint := state.Checkpoint("air")
	fmt.Println("first load:", checkpoint.Load(ctx))
	fmt.Println("save:", checkpoint.Save(ctx, []storage.Part{{Name: "note", Write: func(w io.Writer) error {
		_, err := io.WriteString(w, "saved text")
		return err
	}}}))

	checkpoint = state.Checkpoint("air") // as after a restart
	fmt.Println("second load:", checkpoint.Load(ctx))
	part, err := checkpoint.Open("note")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer part.Close()
	text, _ := io.ReadAll(part)
	fmt.Println(string(text))
	// Output:
	// first load: no checkpoint
	// save: <nil>
	// second load: <nil>
	// saved text
}
