package check

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"gitops-build/internal/check/validate"
	"gitops-build/internal/finding"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

func init() {
	register("updates", Changes, refusedUpdates, finding.ImmutableChanged, finding.DangerousRemoval)
}

// refusedUpdates reports the changes that the API server refuses because of a CRD or a StorageClass, and those that
// delete claims.
func refusedUpdates(p *Pass) error {
	if !p.hasBase() {
		return nil
	}
	validator := validate.New(validate.ClusterOf(p.After, nil), &validate.Schemas{})
	for _, u := range p.change().Updates() {
		if u.After.Key.IsCore("PersistentVolumeClaim") {
			reportGrowth(p, u)
		}
		if u.After.Key.Kind == "StatefulSet" {
			reportScaleDown(p, u)
		}
		if !mayHaveUpdateRules(p, u.After.Key) {
			continue
		}
		for _, refusal := range validator.Refusals(p.ctx, u.Before.Map(), u.After.Map()) {
			p.Report(refusedUpdate(p.After, u.After.Object, refusal).On(u.After.Object).In(refusal.Field))
		}
	}
	return nil
}

// mayHaveUpdateRules saves compiling the schemas that have no rule about updates.
func mayHaveUpdateRules(p *Pass, id manifest.ID) bool {
	if kubeapi.IsBuiltIn(id.Group) {
		return false
	}
	crds := p.model().Definitions(id)
	return len(crds) == 0 || slices.ContainsFunc(crds, func(crd *reconcile.Object) bool {
		return crd.MayHold("oldSelf")
	})
}

// reportGrowth reports a claim that asks for more storage, if its class is known not to allow that.
// The refusal is an admission plugin's, so force does not recreate the claim.
func reportGrowth(p *Pass, u reconcile.Update) {
	before, wasTyped := u.Before.Typed().(*corev1.PersistentVolumeClaim)
	after, isTyped := u.After.Typed().(*corev1.PersistentVolumeClaim)
	if !wasTyped || !isTyped || sizeOf(after) <= sizeOf(before) {
		return
	}
	f := onObject(u.After, finding.ImmutableChanged, "asks for more storage, and a claim without a StorageClass "+
		"cannot grow, so Flux would stop at it").WithFix("keep the size that it had")
	if name := after.Spec.StorageClassName; name == nil || *name != "" {
		class, isKnown := classOf(p.model(), name)
		if !isKnown || ptr.Deref(class.Value.AllowVolumeExpansion, false) {
			return
		}
		f = onObject(u.After, finding.ImmutableChanged,
			"asks for more storage, and %s does not allow a claim to grow, so Flux would stop at it", class.ID).
			WithFix("if its driver can resize a volume, first set allowVolumeExpansion: true on %s", class.ID)
		// The claim has the class that was the default when it was made.
		f.IsUncertain = name == nil && len(p.model().OfKind(class.ID.Group, class.ID.Kind)) > 1
	}
	p.Report(f.In("spec.resources.requests.storage"))
}

// reportScaleDown reports a StatefulSet that deletes the claims of the replicas that it loses.
func reportScaleDown(p *Pass, u reconcile.Update) {
	before, wasTyped := u.Before.Typed().(*appsv1.StatefulSet)
	after, isTyped := u.After.Typed().(*appsv1.StatefulSet)
	if !wasTyped || !isTyped || *after.Spec.Replicas >= *before.Spec.Replicas ||
		len(after.Spec.VolumeClaimTemplates) == 0 {
		return
	}
	if manifest.Get(u.After.Spec(), "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" {
		p.Report(onObject(u.After, finding.DangerousRemoval,
			"goes from %d replicas to %d, and with whenScaled: Delete "+
				"that deletes the claims of the others", *before.Spec.Replicas, *after.Spec.Replicas).
			In("spec.replicas").WithFix("to keep them, set whenScaled: Retain"))
	}
}

func sizeOf(claim *corev1.PersistentVolumeClaim) int64 {
	return claim.Spec.Resources.Requests.Storage().Value()
}

// classOf returns the StorageClass of a name, or the default one for nil.
func classOf(m *reconcile.Model, name *string) (reconcile.With[*storagev1.StorageClass], bool) {
	for _, class := range reconcile.TypedOf[*storagev1.StorageClass](m, storagev1.GroupName, "StorageClass") {
		isDefault := class.Value.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
		if name == nil && isDefault || name != nil && *name == class.ID.Name {
			return class, true
		}
	}
	return reconcile.With[*storagev1.StorageClass]{}, false
}
