package check

import (
	"cmp"
	"slices"

	"gitops-build/internal/check/validate"
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
)

func init() { register("instance", Admission, invalidInstance, finding.InstanceInvalid) }

// invalidInstance reports what keeps the Flux Operator from running a cluster as its FluxInstance asks.
func invalidInstance(p *Pass) error {
	findings := instanceFindings(p, p.After)
	var atBase finding.List
	if p.hasBase() {
		atBase = instanceFindings(p, p.Before)
		findings.Add(syncChanges(p.Before, p.After)...)
	}
	p.reportBeside(atBase, findings)
	return nil
}

// onInstance returns a finding that lies at the object which holds an instance.
func onInstance(x *cluster.Index, instance *fluxinstall.Instance, field, format string, args ...any) finding.Finding {
	f := finding.New(finding.InstanceInvalid, "%s: "+format, append([]any{instance.Holder}, args...)...)
	return f.On(x.Find(instance.Holder)[0]).In(field)
}

func instanceFindings(p *Pass, x *cluster.Index) finding.List {
	instance := x.Flux().Instance
	if instance == nil || x.IsOutside(instance.Holder) {
		return nil
	}
	var findings finding.List
	if holder := instance.Holder; holder.Group == manifest.OperatorGroup && holder.Name != "flux" {
		findings.Add(onInstance(x, instance, "name", "the operator accepts only a FluxInstance with the name flux").
			WithFix("rename it"))
	}
	kind := manifest.GetString(instance.Spec, "sync", "kind")
	if !slices.Contains([]string{"", "GitRepository", "OCIRepository", "Bucket"}, kind) && !hasVariable(kind) {
		return append(findings, onInstance(x, instance, "kind", "sync.kind cannot be %q", kind).
			WithFix("use GitRepository, OCIRepository or Bucket"))
	}
	version := manifest.GetString(instance.Spec, "distribution", "version")
	if version != "" && !hasVariable(version) && !fluxinstall.IsVersionOrRange(version) {
		findings.Add(onInstance(x, instance, "version", "distribution.version cannot be %q", version).
			WithFix("give a version or a range, such as 2.x"))
	}
	if failure := x.Bootstrap.Sync.PatchFailure; failure != "" {
		f := onInstance(x, instance, "patches", "its patches fail on the source or the root Kustomization: %s", failure)
		// The operator may give those objects a field that ours lack.
		f.IsGuess = true
		findings.Add(f.WithFix("correct the patch, or its target"))
	}
	return append(findings, syncedObjectFindings(p, x, instance)...)
}

// syncedObjectFindings validates the source and the root. What they refer to is most often made by hand.
func syncedObjectFindings(p *Pass, x *cluster.Index, instance *fluxinstall.Instance) finding.List {
	c := validate.ClusterOf(x, nil)
	c.LeavesVariables = true
	validator := validate.New(c, p.Repository.Schemas)
	var findings finding.List
	for _, object := range x.Bootstrap.Sync.Objects {
		// The operator takes a Bucket's fields from its URL and ref in a way of its own.
		if object.ID.Kind == "Bucket" {
			continue
		}
		for _, problem := range validator.Validate(p.ctx, object, validate.Options{}).Problems {
			if problem.Need == (validate.Need{}) && !problem.IsUncertain {
				f := onInstance(x, instance, object.ID.Kind+" "+problem.Field,
					"in the %s that its sync makes, %s %s", object.ID.Kind, problem.Field, problem.Text)
				findings.Add(f.WithFix("%s", cmp.Or(problem.Fix, "correct sync, or kustomize.patches")))
			}
		}
	}
	return findings
}

// syncChanges reports a change after which the sync that has applied the target no longer does.
func syncChanges(before, after *cluster.Index) finding.List {
	wasSynced := before.Bootstrap.IsSynced && before.Root().IsDefined()
	isCluster := after.Root().Kind == cluster.Kustomization && !after.HasFailedRoot()
	instance := after.Flux().Instance
	if !wasSynced || !isCluster || after.Settings.IsPublished || instance != nil && instance.IsPartial {
		return nil
	}
	earlier := before.Flux().Instance
	sync := after.Bootstrap.Sync
	isLost := len(sync.Objects) == 0 && sync.PatchFailure == "" || sync.IsForeign
	switch {
	case isLost && !after.Root().IsDefined():
		f := onInstance(before, earlier, "sync", "its sync no longer applies this directory, and nothing else does").
			WithFix("restore its sync; if the cluster is handed over to something else, allow this finding")
		f.IsGuess = true
		return finding.List{f}
	case instance != nil && instance.Spec["sync"] != nil && instance.SyncName() != earlier.SyncName():
		return finding.List{onInstance(after, instance, "sync.name", "sync.name cannot change from %s to %s",
			earlier.SyncName(), instance.SyncName()).WithFix("keep the name")}
	}
	return nil
}
