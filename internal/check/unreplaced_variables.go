package check

import (
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

func init() {
	register("unreplaced_variables", Admission, unreplacedVariables, finding.VariableUnreplaced)
}

var fluxVariable = regexp.MustCompile(`(?:^|[^$])(\$\{[_a-zA-Z][_a-zA-Z0-9]*)[}:=]`)

// unreplacedVariables gives one note, which lists the Flux variables in the objects that no postBuild reaches.
func unreplacedVariables(p *Pass) error {
	var names []string
	var first manifest.Object
	for _, object := range p.After.Objects {
		found := unreplacedIn(p.After, object)
		if len(names) == 0 {
			first = object
		}
		names = append(names, found...)
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	p.Report(finding.New(finding.VariableUnreplaced,
		"no postBuild that is known here replaces these variables, which %s is the first to use: %s",
		first.ID, strings.Join(slices.Compact(names), ", ")).On(first).
		WithFix("if they are meant for Flux, give its Kustomization a postBuild, " +
			"or give them values with --substitute"))
	return nil
}

func unreplacedIn(x *cluster.Index, object manifest.Object) []string {
	// A Kustomization's patches are for the objects that it applies, and a CRD has variables only in its descriptions.
	// The text of a Secret is never shown.
	if id := object.ID; id.Kind == "Kustomization" || id.IsCRD() || id.IsCore("Secret") {
		return nil
	}
	if x.Owner(object).Policy.HasPostBuild {
		return nil
	}
	var names []string
	for _, text := range object.TextsWith("${") {
		for _, match := range fluxVariable.FindAllStringSubmatch(text.Value, -1) {
			names = append(names, match[1]+"}")
		}
	}
	if len(names) == 0 || x.IsInstalledByHelm(object) || turnsSubstitutionOff(object) {
		return nil
	}
	return names
}

// turnsSubstitutionOff also finds the setting in a HelmRelease's values, where it shows what the variables are for.
func turnsSubstitutionOff(object manifest.Object) bool {
	return slices.Contains(object.TextsWith("disabled"),
		manifest.Text{Key: manifest.FluxPrefix + "substitute", Value: "disabled"})
}
