package render

import (
	"context"
	"errors"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/lock"
	"gitops-build/internal/secret"
)

// Pins returns what a target downloads, with its secrets hashed. It uses the keys that are available, since a
// URL or a version may be encrypted, and needs them only if the target does not render without.
func (r Renderer) Pins(ctx context.Context, t config.Target) (lock.Pins, error) {
	keyless := r
	keyless.NoDecrypt = true
	state, pins, keylessErr := keyless.pins(ctx, t)
	if r.NoDecrypt || keylessErr == nil && !state.HasPlaceholders && len(state.Gaps) == 0 {
		return pins, keylessErr
	}
	_, decrypted, err := r.pins(ctx, t)
	if errors.Is(err, secret.ErrNoDataKey) && keylessErr == nil {
		return pins, nil
	}
	pins.IsPartial = false
	return lock.Join(pins, decrypted), err
}

func (r Renderer) pins(ctx context.Context, t config.Target) (*cluster.State, lock.Pins, error) {
	state, err := r.Render(ctx, t)
	if err != nil {
		return nil, lock.Pins{}, err
	}
	// Validation reads --with-objects even if the render does not, and reports those that cannot be read.
	outside := r.newJob(t).newPass(r.vault())
	_, _ = outside.loadOutside(ctx)
	pins := lock.Join(state.Origin.Pins, outside.files.Pins().Pins())
	lacksVariable := len(state.GapsOf(cluster.MissingValues)) > 0 && len(state.GapsOf(cluster.UnknownVariable)) > 0
	pins.IsPartial = lacksVariable || len(state.GapsOf(cluster.Blocked)) > 0
	return state, pins.Hide(func(text string) bool { return state.Mask.Text(text) != text }), nil
}

// unlockedRemotes warns of the remote files and repositories that a lock could pin, and does not.
func (p *pass) unlockedRemotes(pins lock.Pins) finding.List {
	policy := p.renderer.Lock
	flag := ""
	if p.FetchSources && !p.AsConfigured().FetchSources {
		flag = " --fetch-sources"
	}
	var findings finding.List
	for _, remote := range pins.Remotes {
		if _, isPinned := policy.File.Remote(remote); !isPinned && (policy.File != nil || policy.IsRequired) {
			findings.Add(finding.New(finding.RemoteUnlocked, "%s is not in %s, and may change at any time",
				remote, lock.Name).WithFix("run gitops-build lock%s", flag))
		}
	}
	return findings
}
