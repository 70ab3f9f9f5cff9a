package saving

import (
	"reflect"
	"testing"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/trees"
)

func TestAModelOfTreesAloneIsRestored(t *testing.T) {
	members := []member.Weighted{{Member: member.Trees{Forest: make(trees.Forest, 1)}, Share: 1}}
	frozen, err := FreezeModel(&ekmc.Model{Core: &ekmc.Core{Members: members}, Calibrations: make([]ekmc.Calibration, 1)})
	if err != nil {
		t.Fatal(err)
	}
	restored, err := RestoreModel(frozen)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(restored.Core.Members, members) {
		t.Errorf("restored %v, want %v", restored.Core.Members, members)
	}
}
