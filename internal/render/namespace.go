package render

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

func (j *job) checkDefaultNamespace() error {
	switch {
	case j.DefaultNamespace == "":
		return nil
	case j.Recursive:
		return fault.Errorf("--default-namespace does not apply to a cluster, whose objects Flux builds").
			At(j.File, j.Line).OfKind(fault.ErrUsage).
			WithFix("drop it for this target, and set namespace in the kustomization that needs one")
	case len(validation.IsDNS1123Label(j.DefaultNamespace)) > 0:
		return fault.Errorf("the default namespace %q is not a valid name", j.DefaultNamespace).
			At(j.File, j.Line).OfKind(fault.ErrUsage).WithFix("use at most 63 lower-case letters, digits and dashes")
	}
	return nil
}

// fillDefaultNamespace gives the default namespace to each object that has none, unless its kind is cluster-scoped.
func (p *pass) fillDefaultNamespace(drafts []manifest.Draft) error {
	if p.DefaultNamespace == "" {
		return nil
	}
	outside, err := p.helm.Cluster()
	if err != nil {
		return err
	}
	scopes := manifest.ScopesOf(drafts, p.omittedCRDs(), outside)
	for i, draft := range drafts {
		if id := draft.ID(); id.Namespace == "" && scopes.Namespaced(id) && !secret.IsCiphertext(id.Kind) {
			// The fields may be shared with a release that is rendered once for several passes.
			drafts[i] = draft.Clone()
			manifest.Put(drafts[i].Fields, p.DefaultNamespace, "metadata", "namespace")
			drafts[i].FilledNamespace = p.DefaultNamespace
		}
	}
	return nil
}
