package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/internal/command/estimate"
	"ekmcd/internal/place"
)

const whoAnswers = `

A running daemon answers, at the address of --url, or else of the configuration, or else the default.
With --sensors and --readings, those files do, and the flags after --url apply.`

func estimateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "estimate --lat DEGREES --lon DEGREES",
		Short: "Estimate the value at a place that has no sensor",
		Long:  "Estimate the value at a place that has no sensor, with its interval." + whoAnswers,
		Example: `  ekmcd estimate --lat 52.52 --lon 13.41
  ekmcd estimate --x 2500 --y 1800 --site elevation=120 --time 2026-01-20T12:00:00Z \
    --sensors stations.csv --readings temperature.csv --attributes elevation`,
	}
	placeFlags(cmd, &estimate.Request{}, func(parameter func(name, usage string)) {
		parameter("lat", "the place's latitude in `degrees`")
		parameter("lon", "its longitude in `degrees`")
		parameter("x", "its x in `metres`, if the sensors are on a plane")
		parameter("y", "its y in `metres`")
		parameter("format", "the output's `format`: json or csv (default json)")
	})
	cmd.MarkFlagsOneRequired("lat", "x")
	cmd.MarkFlagsRequiredTogether("lat", "lon")
	cmd.MarkFlagsRequiredTogether("x", "y")
	cmd.MarkFlagsMutuallyExclusive("lat", "x")
	return cmd
}

func gridCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grid",
		Short: "Estimate a grid over the network, as GeoJSON or CSV",
		Long:  "Estimate a grid over the network, with an interval for each cell, as GeoJSON or CSV." + whoAnswers,
		Example: `  ekmcd grid --out now.geojson
  ekmcd grid --size 100 --format csv --time 2026-01-20T12:00:00Z --sensors sensors.csv --readings past.csv`,
	}
	placeFlags(cmd, &estimate.Request{Grid: true}, func(parameter func(name, usage string)) {
		parameter("size", fmt.Sprintf("how many `cells` the longer side has, up to %d (default %d)", place.MaxSize, place.DefaultSize))
		parameter("bbox", "the area's `sides`, as west,south,east,north (default: around the sensors)")
		parameter("format", "the output's `format`: geojson or csv (default geojson)")
	})
	return cmd
}

// placeFlags gives estimate and grid what they share. own adds the command's own flags, each of which is a parameter of its route.
func placeFlags(cmd *cobra.Command, r *estimate.Request, own func(parameter func(name, usage string))) {
	r.Parameters = url.Values{}
	f := cmd.Flags()
	parameter := func(name, usage string) {
		f.Func(name, usage, func(text string) error {
			r.Parameters.Set(name, text)
			return nil
		})
	}
	own(parameter)
	parameter("time", "a `time` in the step to estimate (default: the newest closed step, or the last in the file)")
	f.Func("site", "a `column=value` that the sensor list would have there, such as elevation=120; may be repeated", func(text string) error {
		column, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("it is not like elevation=120")
		}
		r.Parameters.Add(place.SitePrefix+column, value)
		return nil
	})
	f.StringVar(&r.Out, "out", "-", "the `file` to write, or - for standard output")
	parameter("network", "the network's `name`, if the daemon has several")
	findDaemon := daemonFlags(cmd)
	forDaemon := map[string]bool{}
	f.VisitAll(func(flag *pflag.Flag) { forDaemon[flag.Name] = true })

	inputFlags(cmd, &r.Input, func(f *pflag.FlagSet) {
		filesFlag(f, &r.Train, "train", "learn how values vary from this `file` alone, instead of from the readings")
		methodFlag(f, &r.Settings.Method)
		levelsFlag(f, &r.Settings.Method)
	})
	cmd.MarkFlagsRequiredTogether("sensors", "readings")
	for _, name := range []string{"config", "url", "network"} {
		cmd.MarkFlagsMutuallyExclusive("readings", name)
	}

	answer := func() error {
		if _, err := place.ParseSize(r.Parameters.Get("size")); err != nil { // before any file is read
			return err
		}
		if f.Changed("readings") {
			if err := checkInput(r.Input); err != nil {
				return err
			}
			return estimate.FromFiles(cmd.Context(), *r, cmd.OutOrStdout(), cmd.ErrOrStderr())
		}
		var forFiles []string
		f.Visit(func(flag *pflag.Flag) {
			if !forDaemon[flag.Name] {
				forFiles = append(forFiles, flag.Name)
			}
		})
		if len(forFiles) > 0 {
			return usagef("--%s applies only with --sensors and --readings; a daemon answers by its own configuration", forFiles[0])
		}
		daemon, err := findDaemon()
		if err != nil {
			return err
		}
		return estimate.FromDaemon(cmd.Context(), *r, daemon, cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		err := answer()
		if refusal, ok := errors.AsType[place.RefusalError](err); ok && refusal.Status == http.StatusBadRequest {
			return usageError{err}
		}
		return err
	}
}
