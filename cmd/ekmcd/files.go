package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/internal/input/table"
)

// filesFlag adds a flag that may be repeated, and that takes a file or a pattern such as data/*.csv.
func filesFlag(f *pflag.FlagSet, paths *table.Paths, name, usage string) {
	f.Func(name, usage+"; may be repeated, or be a quoted pattern", func(text string) error {
		matches, _ := filepath.Glob(text) // what is no pattern is a name
		if _, err := os.Lstat(text); err == nil || len(matches) == 0 {
			matches = []string{text}
		}
		if text != "" { // a script's unset variable gives no file
			*paths = append(*paths, matches...)
		}
		return nil
	})
}

// A singleFile is the value of a flag that takes one file. The last counts, since scripts override a flag by repeating it.
type singleFile struct {
	pflag.Value
	name  string
	cmd   *cobra.Command
	given bool
}

func (s *singleFile) Set(path string) error {
	if s.given && path != s.String() {
		s.cmd.PrintErrf("warning: --%s takes one file, so %q is used, and not %q\n", s.name, path, s.String())
	}
	s.given = true
	return s.Value.Set(path)
}

// guardFileFlags keeps a command from passing over files in silence. It warns of a second one for a
// flag that takes one, and refuses those that a shell has made of a pattern.
func guardFileFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(f); placeholder == "file" && f.Value.Type() == "string" {
			f.Value = &singleFile{Value: f.Value, name: f.Name, cmd: cmd}
		}
	})
	if cmd.Flag("readings") == nil {
		return
	}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%q follows no flag; for several files, repeat the flag, or quote a pattern: --readings 'data/*.csv'", args[0])
		}
		return nil
	}
}
