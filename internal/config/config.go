// Package config only keeps pipeline.Run's signature as it was released. The code is in internal/input/config.
package config

import "ekmcd/internal/input/config"

// Config is the type of pipeline.Run's parameter.
type Config config.Config
