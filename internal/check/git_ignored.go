package check

import (
	"path/filepath"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
)

func init() { register("git_ignored", Admission, gitIgnored, finding.GitIgnored) }

// gitIgnored reports the manifests of a cluster that Flux would never see, such as a decrypted copy of a Secret.
func gitIgnored(p *Pass) error {
	if p.After.Root().Kind != cluster.Kustomization {
		return nil
	}
	ignored, err := p.Repository.GitIgnored()
	if err != nil {
		return err
	}
	for _, object := range p.After.Objects {
		// A template has no line. Charts are often downloaded into a directory that Git ignores.
		if object.Line > 0 && ignored.Holds(filepath.Join(p.After.Origin.Root, object.Origin)) {
			p.Report(finding.New(finding.GitIgnored,
				"%s is in %s, which Git ignores, so Flux does not apply it from Git", object.ID, object.Origin).
				On(object).Because(object.Origin).WithFix("delete the file, or commit it"))
		}
	}
	return nil
}
