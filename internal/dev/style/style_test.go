// Package style tests the rules of this repository that no linter knows.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"testing"
)

// A statement between "if" and its condition is easy to overlook, so it may only declare variables or set err.
func TestInitialisersHaveNoSideEffects(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir("../../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			var initialiser ast.Stmt
			switch statement := node.(type) {
			case *ast.IfStmt:
				initialiser = statement.Init
			case *ast.SwitchStmt:
				initialiser = statement.Init
			}
			if initialiser != nil && !declaresOrSetsErr(initialiser) {
				t.Errorf("%s: move this statement to a line of its own", files.Position(initialiser.Pos()))
			}
		}
		return nil
	})
	if err != nil || files.Base() == token.NewFileSet().Base() {
		t.Fatalf("could not read the source: %v", err)
	}
}

func declaresOrSetsErr(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok {
		return false
	}
	last, ok := assignment.Lhs[len(assignment.Lhs)-1].(*ast.Ident)
	return assignment.Tok == token.DEFINE || ok && last.Name == "err"
}
