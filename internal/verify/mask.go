package verify

import "gitops-build/internal/manifest"

// Mask hides the secrets of a render, as a secret.Mask does. It is an interface so that comparing does not link SOPS.
type Mask interface {
	// Empty reports whether the Mask knows no secret, and Contains whether one may be anywhere in a value.
	Empty() bool
	Contains(value any) bool
	Text(text string) string
	Name(name string) string
	ID(id manifest.ID) manifest.ID
	Path(path manifest.Path) manifest.Path
}

// noSecrets is the Mask of objects in which nothing was decrypted.
type noSecrets struct{}

func (noSecrets) Empty() bool                           { return true }
func (noSecrets) Contains(any) bool                     { return false }
func (noSecrets) Text(text string) string               { return text }
func (noSecrets) Name(name string) string               { return name }
func (noSecrets) ID(id manifest.ID) manifest.ID         { return id }
func (noSecrets) Path(path manifest.Path) manifest.Path { return path }
