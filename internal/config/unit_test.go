package config

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// packaging/test-live gives the same kinds of line to systemd itself.
func TestEnvironmentFileIsReadAsSystemdReadsIt(t *testing.T) {
	got := parseEnvironment(`# COMMENT=1
; COMMENT=2
no assignment
export SHELL_ONLY=1
EMPTY=
TWICE=1
  TWICE = 2
PLAIN=a$HOME "b" #c==  ` + "\r" + `
ESCAPED=a\\b\ \
c
SINGLE='a\n
INSIDE=1'
DOUBLE="a\"\\\$\n" 'b' c
`)
	want := map[string]string{
		"EMPTY": "", "TWICE": "2", "PLAIN": `a$HOME "b" #c==`, "ESCAPED": `a\b c`,
		"SINGLE": "a\\n\nINSIDE=1", "DOUBLE": `a"\$\nbc`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
