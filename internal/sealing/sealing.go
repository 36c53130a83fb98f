// Package sealing encrypts the objects of a State to be stored, and compares them with objects that are.
package sealing

import (
	"path/filepath"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// Keyring is what a run may decrypt with.
type Keyring struct {
	Keys *secret.Keys
	// NoDecrypt leaves stored objects encrypted when they are compared.
	NoDecrypt bool
}

// Sealer seals one State as its target asks. Its errors are masked.
type Sealer struct {
	state     *cluster.State
	sealer    secret.Sealer
	noDecrypt bool
}

// For returns the Sealer of a target's State.
func (k Keyring) For(t config.Target, state *cluster.State) Sealer {
	return Sealer{state: state, noDecrypt: k.NoDecrypt, sealer: secret.Sealer{
		Keys: k.Keys, Recipients: t.Recipients, Exposures: state.Exposures,
		Paths: func(id manifest.ID) []string { return rulePaths(t, manifestdir.FileName(id)) },
	}}
}

// rulePaths returns the paths that choose an object's creation rule in a SOPS config: where its manifest is committed,
// and then where it would be in the target. name is that of the object's own file.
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

// Plan returns those of some objects that Seal would encrypt, and the first reason why it would fail. It uses no key.
func (s Sealer) Plan(objects manifest.Set) (map[manifest.ID]bool, error) {
	willSeal, err := s.sealer.Plan(objects)
	return willSeal, s.state.Mask.Error(err)
}

// Seal returns the objects as they may be stored, with the ciphertext of previous where that still holds.
func (s Sealer) Seal(previous manifest.Set) (manifest.Set, finding.List, error) {
	sealed, findings, err := s.sealer.Seal(s.state.Objects, previous)
	return sealed, findings, s.state.Mask.Error(err)
}

// WithRecipients returns the objects in the clear, each with the recipients that it would be sealed for.
func (s Sealer) WithRecipients() (manifest.Set, error) {
	view, err := s.sealer.View(nil, s.state.Objects, false)
	return view.After, s.state.Mask.Error(err)
}

// Compare returns what turns stored objects, which may be sealed, into those of the State.
func (s Sealer) Compare(stored *cluster.State, options verify.Options) (verify.Comparison, finding.List, error) {
	view, err := s.sealer.View(stored.Objects, s.state.Objects, !s.noDecrypt)
	if err != nil {
		return verify.Comparison{}, nil, s.state.Mask.Error(err)
	}
	options.Sealed = view.Sealed
	if s.noDecrypt {
		closed := verify.SealedData(view.After, view.Closed)
		options.Unchecked = slices.Concat(closed, s.state.LostToMissingValues(stored.Objects))
	}
	return verify.Compare(view.Before, view.After, s.state.CompareOptions(options, stored.Mask)), view.Findings, nil
}
