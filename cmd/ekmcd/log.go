package main

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/spf13/cobra"
)

// logger logs to a command's standard error, in the journal's form if that is where it goes.
func logger(cmd *cobra.Command, level slog.Level) *slog.Logger {
	out := cmd.ErrOrStderr()
	if toJournal, _ := journal.StderrIsJournalStream(); toJournal && out == os.Stderr {
		return journalLogger(out, level)
	}
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level}))
}

// journalLogger starts each line with its priority, and leaves out the time, which the journal adds.
func journalLogger(out io.Writer, level slog.Level) *slog.Logger {
	withoutTime := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey && a.Value.Kind() == slog.KindTime {
			return slog.Attr{}
		}
		return a
	}
	return slog.New(slog.NewTextHandler(priorityWriter{out}, &slog.HandlerOptions{Level: level, ReplaceAttr: withoutTime}))
}

// A priorityWriter takes whole lines that start with their level, and puts the journal's priority before each.
type priorityWriter struct{ out io.Writer }

func (w priorityWriter) Write(line []byte) (int, error) {
	priority := journal.PriErr
	switch {
	case bytes.HasPrefix(line, []byte("level=DEBUG")):
		priority = journal.PriDebug
	case bytes.HasPrefix(line, []byte("level=INFO")):
		priority = journal.PriInfo
	case bytes.HasPrefix(line, []byte("level=WARN")):
		priority = journal.PriWarning
	}
	if _, err := fmt.Fprintf(w.out, "<%d>%s", priority, line); err != nil {
		return 0, err
	}
	return len(line), nil
}
