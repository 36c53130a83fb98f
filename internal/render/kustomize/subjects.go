package kustomize

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Patches find a filled object because kustomize is told that it came from the
// namespace "default". For the same reason kustomize would move a subject or a
// webhook's service that names "default" outright over to the chart's object,
// which grants a role to an account that nobody named.

var defaultNamespace = regexp.MustCompile(`namespace"?:\s*["']?default\b`)

// noteInput looks at text on its way to kustomize.
func (r *run) noteInput(text []byte) {
	r.namesDefault = r.namesDefault || bytes.Contains(text, []byte("default")) && defaultNamespace.Match(text)
}

func (r *run) mayHaveMovedReferences() bool {
	return r.namesDefault && slices.ContainsFunc(r.results, func(result result) bool {
		return result.FilledNamespace != "" && (result.ID().IsCore("ServiceAccount") || result.ID().IsCore("Service"))
	})
}

// keepDefaultReferences takes those references from a build that moves none.
func (r *run) keepDefaultReferences(ctx context.Context, start func(*run) (string, error)) error {
	twin, err := build(ctx, r.env.Quiet(), plan{}, start)
	if err != nil {
		twin, err = build(ctx, r.env.Quiet(), plan{fillNamespaces: true, forgetIDs: true}, start)
	}
	if err != nil {
		return fault.Errorf("%s: a chart's object without a namespace shares its name with one in \"default\", and a patch does not say which it means", r.top.name).
			At(r.top.name, 0).WithFix("give the patch the object's namespace")
	}
	key := func(result result) string {
		return fmt.Sprint(result.mark, result.Origin, result.Line, result.ID().Kind, result.ID().Name)
	}
	twins := map[string]manifest.Map{}
	for _, result := range twin.results {
		twins[key(result)] = result.Fields
	}
	for _, result := range r.results {
		theirs := namespacedReferences(twins[key(result)])
		for i, reference := range namespacedReferences(result.Fields) {
			if i < len(theirs) && theirs[i]["namespace"] == resid.DefaultNamespace {
				reference["namespace"], reference["name"] = theirs[i]["namespace"], theirs[i]["name"]
			}
		}
	}
	return nil
}

// namespacedReferences returns the references whose namespace kustomize keeps up to date.
func namespacedReferences(fields manifest.Map) []manifest.Map {
	references := manifest.GetMaps(fields, "subjects")
	for _, webhook := range manifest.GetMaps(fields, "webhooks") {
		if service := manifest.GetMap(webhook, "clientConfig", "service"); service != nil {
			references = append(references, service)
		}
	}
	return references
}
