package kustomize

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

// libraryDefaults reads the default field specs from the source of the linked library.
func libraryDefaults(t *testing.T) []byte {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "sigs.k8s.io/kustomize/api/internal/konfig/builtinpluginconsts").Output()
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "*.go"))
	fileSet := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		file, err := parser.ParseFile(fileSet, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	// Only the constants are needed, so the imports may stay unresolved.
	checked, _ := (&types.Config{Error: func(error) {}}).Check("builtinpluginconsts", fileSet, files, nil)
	var text []byte
	for _, name := range checked.Scope().Names() {
		if c, ok := checked.Scope().Lookup(name).(*types.Const); ok && !strings.HasPrefix(constant.StringVal(c.Val()), "\n-") {
			text = append(text, constant.StringVal(c.Val())...)
		}
	}
	return text
}

func (f *fieldSpecs) lines() []byte {
	var lines []string
	for i, list := range f.lists() {
		for _, spec := range *list {
			lines = append(lines, fmt.Sprintf("list %d: %s\n", i, spec))
		}
	}
	for _, target := range f.NameReference {
		for _, spec := range target.Referrers {
			lines = append(lines, fmt.Sprintf("reference to %s: %s\n", target.Gvk, spec))
		}
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, ""))
}

func TestDefaultFieldSpecsEqualTheLibrarys(t *testing.T) {
	want, err := parseConfiguration(libraryDefaults(t))
	if err != nil {
		t.Fatal(err)
	}
	if difference := diff.Diff("library", want.lines(), "ours", defaultFieldSpecs().lines()); len(difference) > 0 {
		t.Errorf("%s", difference)
	}
}
