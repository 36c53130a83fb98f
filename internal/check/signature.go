package check

import "gitops-build/internal/finding"

func init() { register("signature", Upload, lostSignatures, finding.SignatureLost) }

// lostSignatures reports each tag that moves from a signed artifact to an unsigned one.
func lostSignatures(p *Pass) error {
	const fix = "sign the artifact with push --sign-key; if a later step signs it, allow this finding"
	for _, move := range p.Release.Moves {
		switch {
		case move.LosesSignature:
			p.Report(finding.New(finding.SignatureLost, "the tag %s moves from a signed artifact to an unsigned one, "+
				"so a cluster that verifies signatures will stop updating", move.Tag).WithFix(fix))
		case move.SignatureErr != nil:
			p.Report(finding.New(finding.SignatureLost, "the tag %s moves to an unsigned artifact, and whether its "+
				"present one is signed cannot be read: %v", move.Tag, move.SignatureErr).WithFix(fix))
		}
	}
	return nil
}
