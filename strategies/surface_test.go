package strategies_test

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"
)

// Whatever this package exports, users may come to depend on. Add to the list only what a pattern or
// defence needs. What a runtime needs belongs in internal/assembly.
const publicTypesAndFunctions = `
	Register Parts Lookup Part Role Options PatternOptions Common ForLargeValues
	Builder Setting Pages Search Shared Trait Layer Job JobFunc Where StoreID StoreKind StoreSpec
	Steps ReadStep LoadStep FillStep WriteStep CommitStep CommandStep Load Fill IgnoreCacheErrors
	Env DB Store Table Command Verb Reply Key Value Write Item Run Message Caller Error Is Default Filtered Missing`

func TestOnlyWhatPartsNeedIsExported(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	var exported []string
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.TypeSpec:
				exported = append(exported, node.Name.Name)
			case *ast.FuncDecl:
				if node.Recv == nil {
					exported = append(exported, node.Name.Name)
				}
			}
			return true
		})
	}
	exported = slices.DeleteFunc(exported, func(name string) bool { return !token.IsExported(name) })
	slices.Sort(exported)
	if want := slices.Sorted(strings.FieldsSeq(publicTypesAndFunctions)); !slices.Equal(exported, want) {
		t.Errorf("strategies exports\n%v\nwant\n%v", exported, want)
	}
}
