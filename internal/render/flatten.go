package render

import (
	"bytes"
	"slices"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/env"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/helm"
)

const fluxPrefix = "kustomize.toolkit.fluxcd.io/"

// flatten makes a Helm release safe to apply as plain objects, since Flux gives
// Helm's annotations no meaning.
func flatten(e *env.Env, drafts []manifest.Draft) ([]manifest.Draft, error) {
	drafts, err := mergeCRDs(drafts)
	if err != nil {
		return nil, err
	}
	scopes := manifest.ScopesOf(drafts, e.Summary().OmittedCRDs)
	var kept []manifest.Draft
	for _, draft := range drafts {
		// The CRD that tells the kind's scope may have come from elsewhere in the target.
		if draft.FilledNamespace != "" && !scopes.Namespaced(draft.ID()) {
			delete(manifest.GetMap(draft.Fields, "metadata"), "namespace")
		}
		if hook := helm.HookOf(draft); len(hook) > 0 && hook.Known() && !flattenHook(e, draft, hook) {
			continue
		}
		if draft.NoPrune || strings.EqualFold(strings.TrimSpace(draft.Annotation("helm.sh/resource-policy")), "keep") {
			tellFlux(draft, "prune", "disabled")
		}
		kept = append(kept, draft)
	}
	return kept, nil
}

// flattenHook reports whether the hook stays.
func flattenHook(e *env.Env, draft manifest.Draft, hook helm.Hook) bool {
	id := draft.ID()
	report := func(code manifest.Code, severity manifest.Severity, what, fix string) {
		e.Report(manifest.NewFinding(code, severity, "%s is a %s hook, %s", id, hook, what).About(id).At(draft.Origin, draft.Line).WithFix("%s", fix))
	}
	isJob := id.Group == "batch" && id.Kind == "Job"
	switch install, upgrade := hook.On("install"), hook.On("upgrade"); {
	case !install && !upgrade && (hook.On("delete") || hook.On("rollback")):
		report(manifest.HookDropped, manifest.SeverityWarning, "and is dropped, since Flux would run it at once", "do its work by hand when you remove or roll back the release")
		return false
	case !install && !upgrade:
		report(manifest.HookDropped, manifest.SeverityNote, "and is dropped", "")
		return false
	case !install && isJob:
		report(manifest.HookKept, manifest.SeverityWarning, "and will also run at the first install", "check that it can, or turn it off in the chart's values")
	default:
		report(manifest.HookKept, manifest.SeverityNote, "and is applied with the other objects, in no order", "")
	}
	if isJob {
		// Flux would make a Job that has been cleaned up again, at every interval.
		delete(manifest.GetMap(draft.Fields, "spec"), "ttlSecondsAfterFinished")
	}
	if !hook.On("upgrade") {
		tellFlux(draft, "ssa", "IfNotPresent")
	} else if isJob || id.IsCore("Pod") {
		tellFlux(draft, "force", "enabled")
	}
	return true
}

// fluxSetting returns a setting that Flux takes as an annotation or as a label.
func fluxSetting(draft manifest.Draft, name string) string {
	if value := draft.Annotation(fluxPrefix + name); value != "" {
		return value
	}
	return manifest.GetString(draft.Fields, "metadata", "labels", fluxPrefix+name)
}

func tellFlux(draft manifest.Draft, name, value string) {
	if fluxSetting(draft, name) == "" {
		draft.Annotate(fluxPrefix+name, value)
	}
}

// mergeCRDs keeps one copy of a CRD that several releases bring.
func mergeCRDs(drafts []manifest.Draft) ([]manifest.Draft, error) {
	var merged []manifest.Draft
	first := map[manifest.ID]int{}
	for _, draft := range drafts {
		id := draft.ID()
		i, seen := first[id]
		switch {
		case !seen:
			if id.IsCRD() {
				first[id] = len(merged)
			}
			merged = append(merged, draft)
		case bytes.Equal(withoutOwner(merged[i]), withoutOwner(draft)):
			merged[i].NoPrune = merged[i].NoPrune || draft.NoPrune
		default:
			return nil, fault.Errorf("%s comes from both %s and %s, and the two differ", id, merged[i].Origin, draft.Origin).
				At(draft.Origin, draft.Line).WithFix("leave the CRDs out of one release, or use chart versions that agree")
		}
	}
	return merged, nil
}

func withoutOwner(draft manifest.Draft) []byte {
	draft = draft.Clone()
	delete(manifest.GetMap(draft.Fields, "metadata", "labels"), flux.NameLabel)
	delete(manifest.GetMap(draft.Fields, "metadata", "labels"), flux.NamespaceLabel)
	return manifest.Print(draft.Fields)
}

// dropLocalConfig leaves out what kustomize, and so Flux, would never apply.
func dropLocalConfig(drafts []manifest.Draft) []manifest.Draft {
	return slices.DeleteFunc(drafts, func(draft manifest.Draft) bool {
		value, ok := manifest.Get(draft.Fields, "metadata", "annotations", "config.kubernetes.io/local-config").(string)
		return ok && value != "false"
	})
}
