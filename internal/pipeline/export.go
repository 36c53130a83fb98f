package pipeline

import (
	"cmp"
	"context"
	"errors"

	"gitops-build/internal/check"
	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/publish"
	"gitops-build/internal/secret"
)

// checkExport runs the checks of objects that are about to leave the run. It fails if they cannot be sealed.
func (s *Session) checkExport(ctx context.Context, t *targetRun, state *cluster.State, input check.ExportInput) error {
	willSeal, sealErr := s.keyring.For(t.Target, state).Plan(state.Objects)
	input.WillSeal = willSeal
	if err := t.check(ctx, check.Export, check.Pass{After: cluster.NewIndex(state), Export: input}); err != nil {
		return err
	}
	return sealErr
}

// sealToStore returns objects as they may be written over previous ones, whose ciphertext they reuse.
func (s *Session) sealToStore(
	ctx context.Context, t *targetRun, after *cluster.Index, previous *cluster.State,
) (manifest.Set, error) {
	if err := s.checkExport(ctx, t, after.State, check.ExportInput{}); err != nil {
		return nil, err
	}
	sealed, findings, err := s.keyring.For(t.Target, after.State).Seal(previous.Objects)
	t.report(after.Mask, findings...)
	if err != nil {
		return nil, err
	}
	pass := check.Pass{Before: cluster.NewIndex(previous), After: after, Sealed: sealed}
	return sealed, t.check(ctx, check.Replacement, pass)
}

// checkAsPush runs the checks of a push that need neither a registry nor a signing key.
// What would stop that push is a finding here.
func (s *Session) checkAsPush(ctx context.Context, t *targetRun, state *cluster.State) error {
	if state.Root().Kind == cluster.Kustomization && t.To == "" {
		// Flux builds this cluster from Git, and decrypts inside the cluster. Nothing of ours leaves the run.
		return nil
	}
	contents, err := publish.ContentsOf(s.keyring, t.Target, state)
	if err != nil {
		return err
	}
	willSeal, sealErr := s.keyring.For(t.Target, contents.State).Plan(contents.State.Objects)
	pass := check.Pass{After: cluster.NewIndex(contents.State), Export: check.ExportInput{WillSeal: willSeal}}
	if errors.Is(sealErr, secret.ErrConfig) {
		// A SOPS config that cannot be used is a mistake in this run's own settings.
		return cmp.Or(t.check(ctx, check.Export, pass), sealErr)
	}
	if sealErr != nil {
		pass.Export.Refusals = append(pass.Export.Refusals, sealErr)
	}
	if err := publish.CheckAddress(t.To); t.To != "" && err != nil {
		pass.Export.Refusals = append(pass.Export.Refusals, err)
	}
	return t.check(ctx, check.Export, pass)
}
