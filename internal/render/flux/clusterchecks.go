package flux

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Findings returns what is wrong with the cluster's Kustomizations. Once a cluster is published, Flux builds nothing from Git.
func (c *Cluster) Findings(isPublished bool) finding.List {
	var findings finding.List
	matched, seen := map[string]bool{}, map[finding.Finding]bool{}
	for _, k := range c.followed() {
		for _, cause := range k.Build.MatchedPatches {
			matched[cause] = true
		}
	}
	for _, k := range c.followed() {
		for _, f := range k.Build.Findings {
			// A component or a parent gives one patch to many Kustomizations, and it need not match in each.
			isIdle := f.Code == finding.PatchUnmatched && matched[f.Cause] || f.Code == finding.FluxUnbuildable && isPublished || f.Code == finding.NotPortable && !isPublished
			if !seen[f] && !isIdle {
				seen[f], findings = true, append(findings, f)
			}
		}
		findings = append(findings, slices.Concat(k.unsetVariables(), k.unreadable(isPublished))...)
	}
	for _, k := range c.Kustomizations {
		findings = append(findings, slices.Concat(k.findings, c.missingDependencies(k))...)
		if isPublished {
			findings = append(findings, c.obstacles(k, c.forbidsCrossNamespace())...)
		}
	}
	return slices.Concat(findings, c.round.startFindings(isPublished), c.notFollowed(), c.dependencyCycles(), c.sharedObjects())
}

func (c *Cluster) followed() []*Kustomization {
	return slices.DeleteFunc(slices.Clone(c.Kustomizations), func(k *Kustomization) bool { return k.Build == nil })
}

// notFollowed names each Kustomization whose objects are unknown, unless it has a finding of its own.
func (c *Cluster) notFollowed() finding.List {
	var findings finding.List
	for _, k := range c.Kustomizations {
		if k.NotFollowed == "" || len(k.findings) > 0 {
			continue
		}
		fix := "give it the key or the variable, with --substitute or --with-objects"
		if !k.IsBlocked {
			fix = "if you have a copy of the source, pass --local-sources " + k.sourceID().String() + "=PATH"
		}
		findings = append(findings, k.finding(finding.NotFollowed, "is not followed: %s", k.NotFollowed).
			WithFix("%s; or accept that its objects are unchecked, with --allow not-followed:Kustomization/%s", fix, k.ID.Name))
	}
	return findings
}

func (k *Kustomization) unsetVariables() finding.List {
	if k.variables == nil {
		return nil
	}
	var findings finding.List
	for _, name := range slices.Sorted(maps.Keys(k.variables.unset)) {
		user := k.variables.unset[name]
		findings = append(findings, k.finding(finding.VariableUnset, "has no value for ${%s} in %s, so Flux fails, or before 2.9 leaves it empty", name, user.ID()).
			At(user.Origin, user.Line).Because(name+user.Origin).
			WithFix("set it in postBuild, give it a default as in ${%s:=value}, or write $${%s} to keep it", name, name))
	}
	return findings
}

// unreadable returns what Flux would fail to build or decrypt.
func (k *Kustomization) unreadable(isPublished bool) finding.List {
	var findings finding.List
	if steps := k.Build.BeyondFlux; len(steps) > 0 && !isPublished {
		findings = append(findings, k.finding(finding.FluxUnbuildable, "needs the %s at %s, and Flux runs neither helmCharts nor plugins", steps[0].Kind, steps[0].At).
			At(steps[0].At.File, steps[0].At.Line).WithFix("publish the cluster with push --recursive, and set to in the config file; or use a HelmRelease"))
	}
	var encrypted []string
	if !isPublished {
		encrypted = slices.Clone(k.Build.Decrypted)
	}
	for _, draft := range k.Build.Drafts {
		if secret.NeedsKey(draft.Fields) {
			encrypted = append(encrypted, draft.Origin)
		}
	}
	if len(encrypted) > 0 && !k.decrypts() {
		findings = append(findings, k.finding(finding.DecryptionMissing, "has no spec.decryption, so Flux refuses %s or applies its ciphertext", encrypted[0]).
			WithFix("add decryption with the provider sops"))
	}
	return findings
}

func (k *Kustomization) dependencies() []manifest.ID {
	var ids []manifest.ID
	for _, ref := range k.spec.DependsOn {
		ids = append(ids, kustomizationID(cmp.Or(ref.Namespace, k.ID.Namespace), ref.Name))
	}
	return ids
}

func (c *Cluster) missingDependencies(k *Kustomization) finding.List {
	var findings finding.List
	for _, id := range k.dependencies() {
		isKnown := c.round.byID[id] != nil || c.round.objects.byID[id] != nil || k.inherited.firstIn(id) != ""
		if !isKnown && c.round.byID[k.ID] == k {
			findings = append(findings, k.finding(finding.DependencyMissing, "depends on %s, which this cluster does not have, so it never reconciles", id).
				Because(id.String()).WithFix("correct the name or namespace in dependsOn; if another repository defines it, pass it with --with-objects"))
		}
	}
	return findings
}

func (c *Cluster) dependencyCycles() finding.List {
	var findings finding.List
	var path []string
	isDone, isOnPath := map[*Kustomization]bool{}, map[*Kustomization]bool{}
	var visit func(k *Kustomization)
	visit = func(k *Kustomization) {
		if isOnPath[k] {
			cycle := slices.Concat(path[slices.Index(path, k.Name()):], []string{k.Name()})
			findings = append(findings, k.finding(finding.DependencyCycle, "never reconciles, since dependsOn forms a cycle: %s", strings.Join(cycle, " -> ")).
				WithFix("remove one of these dependencies"))
		}
		if k == nil || isDone[k] || isOnPath[k] {
			return
		}
		path, isOnPath[k] = append(path, k.Name()), true
		for _, id := range k.dependencies() {
			visit(c.round.byID[id])
		}
		path, isOnPath[k], isDone[k] = path[:len(path)-1], false, true
	}
	for _, k := range c.Kustomizations {
		visit(k)
	}
	return findings
}

// sharedObjects finds the objects that two Kustomizations apply. Each takes it from the other, and either may prune it.
func (c *Cluster) sharedObjects() finding.List {
	var findings finding.List
	scopes, owners := manifest.ScopesOf(c.Drafts()), map[manifest.ID]*Kustomization{}
	for _, k := range c.followed() {
		for _, draft := range k.Objects {
			id := scopes.Identity(draft.ID())
			// With these settings, an object is meant to be shared.
			isShared := strings.EqualFold(fluxSetting(draft, "ssa"), "IfNotPresent") || strings.EqualFold(fluxSetting(draft, "ssa"), "Ignore")
			switch first := owners[id]; {
			case k.isRemote() || isShared:
			case first == nil:
				owners[id] = k
			default:
				findings = append(findings, finding.New(finding.OwnerConflict,
					"%s is applied by both %s and %s, so they overwrite each other, and either may prune it", id, first.ID, k.ID).
					About(id).At(draft.Origin, draft.Line).Because(first.Name()+" "+k.Name()).WithFix("keep it in one of them"))
			}
		}
	}
	return findings
}

// HasBlocked reports whether a Kustomization could not be followed although its source is available.
func (c *Cluster) HasBlocked() bool {
	return slices.ContainsFunc(c.Kustomizations, func(k *Kustomization) bool { return k.IsBlocked })
}

// Drafts returns every object that Flux applies.
func (c *Cluster) Drafts() []manifest.Draft {
	var drafts []manifest.Draft
	for _, k := range c.Kustomizations {
		drafts = append(drafts, k.Objects...)
	}
	return drafts
}

// Placeholders returns the fields that hold a variable whose value is not known.
func (c *Cluster) Placeholders() []manifest.Placeholder {
	var found []manifest.Placeholder
	for _, k := range c.followed() {
		unknown := k.placeholders()
		for _, draft := range k.Objects {
			if len(unknown) == 0 || !hasDollar(draft.Fields) {
				continue
			}
			manifest.Walk(draft.Fields, func(path manifest.Path, scalar any) {
				text, _ := scalar.(string)
				for _, name := range slices.Compact(unknown.in(text)) {
					found = append(found, manifest.Placeholder{ID: draft.ID(), Path: slices.Clone(path), Variable: name, Reason: unknown[name]})
				}
			})
		}
	}
	return found
}
