package pipeline

import (
	"errors"
	"path/filepath"

	"gitops-build/internal/check"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/oci"
	"gitops-build/internal/secret"
)

func (p *Pipeline) sealer(t config.Target, exposures []secret.Exposure) secret.Sealer {
	return secret.Sealer{
		Keys: p.renderer.Keys, Recipients: t.Recipients, Exposures: exposures,
		Paths: func(id manifest.ID) []string { return rulePaths(t, manifestdir.FileName(id)) },
	}
}

// rulePaths returns the paths that choose an object's creation rule in a SOPS config: where its
// manifest is committed, and then where it would be in the target. name is that of the object's own file.
func rulePaths(t config.Target, name string) []string {
	var paths []string
	own := t.Path
	if !t.IsLocal() {
		own = filepath.Join(t.Root, t.Name)
	}
	for _, path := range []string{t.Manifests, own} {
		switch {
		case path == "":
		case manifestdir.HasManifestName(path):
			paths = append(paths, path)
		default:
			paths = append(paths, filepath.Join(path, name))
		}
	}
	return paths
}

// checkRecipients fails early if a target cannot be sealed. A SOPS config is an input, and is confined like one.
func (p *Pipeline) checkRecipients(t config.Target) error {
	if err := secret.Recipients(t.Recipients).Check(); err != nil || t.SOPSConfig() == "" {
		return err
	}
	_, err := p.renderer.Reader(t).ReadFile(t.SOPSConfig())
	return err
}

// seal returns the objects as they may be stored, with the ciphertext of previous where that still holds.
func (r *rendered) seal(previous manifest.Set) (manifest.Set, error) {
	sealed, findings, err := r.sealer.Seal(r.Set, previous)
	r.report(findings...)
	return sealed, r.Mask.Error(err)
}

// sealToStore is seal for objects that leave this run, and so must show no secret.
func (r *rendered) sealToStore(previous manifest.Set) (manifest.Set, error) {
	if err := r.checkPlaintext(finding.Error); err != nil {
		return nil, err
	}
	sealed, err := r.seal(previous)
	r.report(check.Unsealed(sealed, previous)...)
	return sealed, err
}

// checkPlaintext reports each secret that sealing would leave in the clear. It uses no key.
func (r *rendered) checkPlaintext(severity finding.Severity) error {
	sealed, err := r.sealer.Plan(r.Set)
	r.reportAs(severity, check.Plaintext(r.Set, r.Trace, sealed))
	return r.Mask.Error(err)
}

// checkAsPush runs the checks of a push that need neither a registry nor a signing key.
func (r *rendered) checkAsPush() error {
	t, severity := r.target, finding.Warning
	if len(t.Recipients) > 0 || t.To != "" {
		severity = finding.Error
	}
	if r.Cluster != nil && t.To == "" {
		// Flux builds this cluster from Git, and decrypts inside the cluster. Nothing of ours leaves the run.
		return nil
	}
	r, err := r.asPublished()
	if err != nil {
		return err
	}
	sealErr := r.checkPlaintext(severity)
	if errors.Is(sealErr, secret.ErrConfig) {
		return sealErr
	}
	var locationErr error
	if t.To != "" {
		_, locationErr = pushLocation(t)
	}
	for _, err := range []error{sealErr, locationErr} {
		if err != nil {
			r.report(finding.New(finding.PushRefused, "push would fail: %v", err).At(fault.Position(err)).WithFix("%s", fault.Fix(err)))
		}
	}
	return nil
}

func pushLocation(t config.Target) (oci.Location, error) {
	location, err := oci.ParseLocation(t.To)
	if err == nil && location.Digest != "" {
		err = fault.Errorf("a push cannot go to a digest").WithFix("give a tag, or none")
	}
	return location, err
}
