package config

import "errors"

// Load reads and checks a configuration.
func Load(path string) (*Config, error) { return nil, errors.ErrUnsupported }
