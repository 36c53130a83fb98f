package check

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

var fluxVariable = regexp.MustCompile(`(?:^|[^$])(\$\{[_a-zA-Z][_a-zA-Z0-9]*)[}:=]`)

// Unreplaced returns a note that lists the Flux variables in objects that no postBuild reaches.
func Unreplaced(set manifest.Set) []finding.Finding {
	var names []string
	var first manifest.Object
	for _, object := range set {
		// A Kustomization's patches are for the objects that it applies, and a CRD has variables only in its descriptions.
		if object.ID.IsCRD() || object.ID.Kind == "Kustomization" || !bytes.Contains(object.YAML, []byte("${")) || substitutionOff.Match(object.YAML) {
			continue
		}
		// The text of a Secret is never shown.
		if object.ID.IsCore("Secret") {
			continue
		}
		for _, match := range fluxVariable.FindAllSubmatch(object.YAML, -1) {
			if names = append(names, string(match[1])+"}"); first.YAML == nil {
				first = object
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return []finding.Finding{finding.New(finding.VariableUnreplaced,
		"no postBuild that is known here replaces these variables, which %s is the first to use: %s", first.ID, strings.Join(slices.Compact(names), ", ")).
		About(first.ID).At(first.Origin, first.Line).WithFix("if they are meant for Flux, give its Kustomization a postBuild, or give them values with --substitute")}
}

var substitutionOff = regexp.MustCompile(`kustomize\.toolkit\.fluxcd\.io/substitute: disabled`)
