package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"ekmcd/pipeline"
	"ekmcd/storage"
)

// With no servers named, the daemon embeds NATS, here on a free port, and writes its points to a file.
const configuration = `
http.listen = ""
nats.listen = "127.0.0.1:0"

[[network]]
name = "temperature"
subjects = ["temperature.>"]
sensors = "sensors.csv"
step = "1h"
`

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The roof's sensor stops after the first hour, and the daemon estimates it from the garden's.
func ExampleRun() {
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)
	must(os.WriteFile(filepath.Join(dir, "config.toml"), []byte(configuration), 0o600))
	must(os.WriteFile(filepath.Join(dir, "sensors.csv"), []byte("id,x,y\ngarden,0,0\nroof,20,0\n"), 0o600))
	config, err := pipeline.LoadConfig(filepath.Join(dir, "config.toml"))
	must(err)

	start := time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	must(pipeline.Run(ctx, config, slog.New(slog.DiscardHandler), pipeline.Hooks{
		Ready: func(url string) {
			conn, err := nats.Connect(url)
			must(err)
			defer conn.Close()
			send := func(sensor string, hour int) {
				at := start.Add(time.Duration(hour) * time.Hour)
				_, err := conn.Request("temperature."+sensor, fmt.Appendf(nil, `{"sensor":%q,"time":%d,"value":21}`, sensor, at.Unix()), time.Minute)
				must(err)
			}
			send("roof", 0)
			for hour := range 8 {
				send("garden", hour)
			}
		},
		Stored: func(points []storage.Point) {
			for _, p := range points {
				if p.Imputed && ctx.Err() == nil {
					fmt.Printf("%s is estimated as %.1f at %s\n", p.Sensor, p.Value, p.Time.Format("15:04"))
					stop()
				}
			}
		},
	}))
	// Output: roof is estimated as 21.0 at 01:00
}
