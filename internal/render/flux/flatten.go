package flux

import (
	"bytes"
	"slices"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

const fluxPrefix = manifest.FluxPrefix

// Flatten makes Helm releases safe to apply as plain objects, since Flux gives
// Helm's annotations no meaning. omittedCRDs tells the scope of more kinds.
func Flatten(drafts, omittedCRDs []manifest.Draft) ([]manifest.Draft, finding.List, error) {
	scopes := manifest.ScopesOf(drafts, omittedCRDs)
	var kept []manifest.Draft
	var findings finding.List
	for _, draft := range drafts {
		// The CRD that tells the kind's scope may have come from elsewhere in the target.
		if draft.FilledNamespace != "" && !scopes.Namespaced(draft.ID()) {
			delete(manifest.GetMap(draft.Fields, "metadata"), "namespace")
		}
		if hook := manifest.HookOf(draft); len(hook) > 0 && hook.Known() {
			verdict := flattenHook(draft, hook)
			findings = append(findings, verdict)
			if verdict.Code == finding.HookDropped {
				continue
			}
		}
		kept = append(kept, draft)
	}
	kept, err := mergeCopies(kept, scopes)
	for _, draft := range kept {
		if draft.NoPrune || strings.EqualFold(strings.TrimSpace(draft.Annotation("helm.sh/resource-policy")), "keep") {
			tellFlux(draft, "prune", "disabled")
		}
	}
	return kept, findings, err
}

// StagesAdvice ends the fix of a finding about a Job that should finish before an upgrade.
const StagesAdvice = "; to have Flux wait for it before it upgrades the other objects, pass --stages"

// flattenHook returns the finding that says whether the hook is kept or dropped.
func flattenHook(draft manifest.Draft, hook manifest.Hook) finding.Finding {
	id := draft.ID()
	describe := func(code finding.Code, severity finding.Severity, what, fix string) finding.Finding {
		return finding.New(code, "%s is a %s hook, %s", id, hook, what).As(severity).About(id).
			At(draft.Origin, draft.Line).WithFix("%s", fix)
	}
	isJob := id.Group == "batch" && id.Kind == "Job"
	verdict := describe(finding.HookKept, finding.Note, "and is applied with the other objects, in no order", "")
	switch install, upgrade := hook.On("install"), hook.On("upgrade"); {
	case !install && !upgrade && (hook.On("delete") || hook.On("rollback")):
		return describe(finding.HookDropped, finding.Warning, "and is dropped, since Flux would run it at once",
			"do its work by hand when you remove or roll back the release")
	case !install && !upgrade:
		return describe(finding.HookDropped, finding.Note, "and is dropped", "")
	case !install && isJob:
		verdict = describe(finding.HookKept, finding.Warning, "and will also run at the first install",
			"check that the Job is safe to run on the first install, or turn it off in the chart's values")
	}
	if isJob && slices.Contains(hook, "pre-upgrade") {
		verdict = verdict.WithFix("%s", strings.TrimPrefix(verdict.Fix+StagesAdvice, "; "))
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
	return verdict
}

func tellFlux(draft manifest.Draft, name, value string) {
	if draft.FluxSetting(name) == "" {
		draft.Annotate(fluxPrefix+name, value)
	}
}

// mergeCopies keeps one copy of a cluster-scoped object that is there twice: a
// CRD that several releases bring, or an object with two stray namespaces.
func mergeCopies(drafts []manifest.Draft, scopes manifest.Scopes) ([]manifest.Draft, error) {
	var merged []manifest.Draft
	first := map[manifest.ID]int{}
	for _, draft := range drafts {
		id := scopes.Identity(draft.ID())
		i, seen := first[id]
		switch {
		case !seen:
			if !scopes.Namespaced(id) {
				first[id] = len(merged)
			}
			merged = append(merged, draft)
		case bytes.Equal(printCopy(merged[i]), printCopy(draft)):
			merged[i].NoPrune = merged[i].NoPrune || draft.NoPrune
		default:
			fix := "keep one of them; a namespace does not tell two cluster-scoped objects apart"
			if id.IsCRD() {
				fix = "leave the CRDs out of one release, or use chart versions that agree"
			}
			return nil, fault.Errorf("%s comes from both %s and %s, and the two differ", id, merged[i].Origin, draft.Origin).At(draft.Origin, draft.Line).WithFix("%s", fix)
		}
	}
	return merged, nil
}

// printCopy prints a cluster-scoped object without what tells one copy from another.
func printCopy(draft manifest.Draft) []byte {
	draft = draft.Clone()
	delete(manifest.GetMap(draft.Fields, "metadata"), "namespace")
	delete(manifest.GetMap(draft.Fields, "metadata", "labels"), manifest.ReleaseNameLabel)
	delete(manifest.GetMap(draft.Fields, "metadata", "labels"), manifest.ReleaseNamespaceLabel)
	return manifest.Print(draft.Fields)
}

// DropLocalConfig leaves out what kustomize, and so Flux, would never apply.
func DropLocalConfig(drafts []manifest.Draft) []manifest.Draft {
	return slices.DeleteFunc(drafts, func(draft manifest.Draft) bool {
		value, ok := manifest.Get(draft.Fields, "metadata", "annotations", "config.kubernetes.io/local-config").(string)
		return ok && value != "false"
	})
}
