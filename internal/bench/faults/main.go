// Command faults measures how well the engine finds faults that are injected into real networks.
//
//	go run ./internal/bench/faults [-part stream|history] [-linear] [-seed N] DATA_DIR
//
// DATA_DIR has a folder for each network, with sensors.csv and readings.csv. docs/reference/faults.md explains the tables.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"strings"

	"ekmcd/internal/command/console"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	part := flag.String("part", "", "only the faults in the `stream`, or only those in the history")
	linear := flag.Bool("linear", false, "fit no EKMC model, which is much faster")
	seed := flag.Uint64("seed", 1, "of the faults")
	flag.Parse()
	if flag.NArg() != 1 || *part != "" && *part != "stream" && *part != "history" {
		return errors.New("usage: faults [-part stream|history] [-linear] [-seed N] DATA_DIR")
	}
	networks, err := readNetworks(flag.Arg(0))
	if err != nil {
		return err
	}
	for i := range networks {
		if *linear {
			networks[i].settings.FitsPerStep = 0
		}
	}
	if *part != "history" {
		if err := report(streamTable(ctx, networks, *seed)); err != nil {
			return err
		}
	}
	if *part != "stream" {
		return report(historyTable(ctx, networks, *seed))
	}
	return nil
}

// report prints rows of tab-separated cells as a table, unless making them failed.
func report(rows []string, err error) error {
	if err != nil {
		return err
	}
	_, err = fmt.Println(console.Align(strings.Join(rows, "\n")+"\n", 2))
	return err
}
