package kustomize

import (
	"errors"
	"slices"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
)

// patchUse tells whether a patch has matched anything. A shared base may apply it several times.
type patchUse struct {
	*kustomization.Patch
	// hadObjects is false if there was nothing to match, as before flux bootstrap has filled its files.
	matched, hadObjects bool
}

func (e *evaluator) applyPatches(objects *set, patches []*kustomization.Patch) error {
	for _, p := range patches {
		use := e.patchUses[p]
		if use == nil {
			plain, err := e.decrypt(p)
			if err != nil {
				return err
			}
			use = &patchUse{Patch: plain}
			e.patchUses[p] = use
			e.patches = append(e.patches, use)
		}
		matched, err := e.applyPatch(objects, use.Patch)
		if err != nil {
			return err
		}
		use.matched, use.hadObjects = use.matched || matched, use.hadObjects || matched || len(objects.all()) > 0
		if len(use.Strategic) > 0 && (p.Target != nil || p.IsLegacy) {
			if err := objects.checkRenames(); err != nil {
				return err
			}
		}
	}
	return nil
}

// decrypt returns the plaintext of an encrypted patch, as Flux does. Without a key, a patch that names its
// object is merged as it is, with its SOPS metadata. That works if the object has no other values to encrypt.
func (e *evaluator) decrypt(p *kustomization.Patch) (*kustomization.Patch, error) {
	if p.Encrypted == nil {
		return p, nil
	}
	isUnnamed := func(part manifest.Tree) bool {
		return secret.IsCiphertext(part.ID().Kind) || secret.IsCiphertext(part.ID().Name)
	}
	canMerge := len(p.Strategic) > 0 && !slices.ContainsFunc(p.Strategic, isUnnamed)
	if e.KeepsPatchesEncrypted && canMerge {
		e.report(p.At.Findingf(finding.PatchEncrypted,
			"%s is merged as ciphertext, since no seal would cover its values", p.Name))
		return p, nil
	}
	plaintext, err := e.Secrets.Patch(*p.Encrypted)
	switch {
	case err == nil:
		return p.Decrypted(plaintext)
	case !errors.Is(err, secret.ErrNoDataKey) || !canMerge:
		return nil, err
	}
	e.report(p.At.Findingf(finding.PatchEncrypted, "%v; so the patch is merged as ciphertext", err).
		WithFix("%s", fault.Fix(err)))
	return p, nil
}

func (e *evaluator) applyPatch(objects *set, p *kustomization.Patch) (matched bool, err error) {
	if p.Target == nil {
		return e.applyToNamedObjects(objects, p)
	}
	if len(p.Strategic)+len(p.Operations) == 0 {
		return false, nil
	}
	targets, err := objects.selectTargets(*p.Target)
	if err != nil {
		return false, p.At.Errorf("the target of %s: %w", p.Name, err)
	}
	for _, o := range targets {
		err = e.patchWatched(o, func() error {
			if len(p.Strategic) > 0 {
				return e.applyStrategic(objects, o, p, p.Strategic[0])
			}
			return e.applyOperations(objects, o, p)
		})
		if err != nil {
			return false, err
		}
	}
	return len(targets) > 0, nil
}

// applyToNamedObjects applies each part of a patch without a target to the object that it names.
func (e *evaluator) applyToNamedObjects(objects *set, p *kustomization.Patch) (matched bool, err error) {
	for _, part := range p.Strategic {
		targets := objects.withAnyID(newObject(part).originalID())
		switch {
		case len(targets) > 0 && !areCopies(targets):
			return false, p.At.Errorf("%s for %s matches both %s and %s", p.Name, part.ID(), targets[0], targets[1]).
				WithFix("give the patch the current name and namespace of one of them")
		case len(targets) > 0:
		// A post-renderer's patches often outlive an object of the chart, so there one that matches nothing is a warning.
		case p.IsPostRenderer && !matched && !anyNamed(objects, p.Strategic):
			return false, nil
		default:
			return false, fault.Errorf("%s: the patch for %s in %s matches no object", p.At.File, part.ID(), part.Origin).
				At(part.Origin, part.Line).WithFix("correct the apiVersion, kind, name or namespace in the patch, or remove it")
		}
		for _, o := range targets {
			if err := e.patchWatched(o, func() error { return e.applyStrategic(objects, o, p, part) }); err != nil {
				return false, err
			}
		}
		matched = true
	}
	return matched, nil
}

func anyNamed(objects *set, parts []manifest.Tree) bool {
	for _, part := range parts {
		if len(objects.withAnyID(newObject(part).originalID())) > 0 {
			return true
		}
	}
	return false
}

// reportUnmatched warns of a kustomization's patches that changed nothing. It
// returns those of a post-renderer, whose caller may apply them to more objects.
func (e *evaluator) reportUnmatched() (unmatched []*kustomization.Patch, matched []string) {
	for _, use := range e.patches {
		switch {
		case use.matched && e.ForFlux:
			matched = append(matched, use.Identity())
		case use.matched, e.ForFlux && !use.hadObjects:
		case e.ForFlux:
			e.report(use.Unmatched().Because(use.Identity()))
		case use.IsPostRenderer:
			unmatched = append(unmatched, use.Patch)
		default:
			e.report(use.Unmatched())
		}
	}
	return unmatched, matched
}
