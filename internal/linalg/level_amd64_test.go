package linalg

import (
	"slices"
	"testing"
)

func TestTheWidestLevelIsInUseAndChangesNoBit(t *testing.T) {
	if level != offered() {
		t.Errorf("level %d is offered, but %d is in use", offered(), level)
	}
	defer func(was instructionSet) { level = was }(level)
	if !slices.Equal(probe(min(avx2, offered())), probe(offered())) {
		t.Error("the levels differ")
	}
}
