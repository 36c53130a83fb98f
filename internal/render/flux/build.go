package flux

import (
	"context"
	"encoding/json"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/workspace"
)

// BuildRequest is what one Kustomization asks kustomize to build.
type BuildRequest struct {
	Files *workspace.Reader `json:"-"`
	// Source is equal for Readers with the same files.
	Source   string
	Dir      string
	Settings kustomization.FluxSettings
	Decrypts bool
	// IsFetched is true if some of the files come from another repository.
	IsFetched bool
	// IsPrivate is true if the settings may hold a decrypted value.
	IsPrivate bool
}

// Key is equal for requests that build alike.
func (b BuildRequest) Key() string {
	key, _ := json.Marshal(b) // It holds only strings and numbers.
	return string(key)
}

// Load loads the directory's tree of kustomizations.
func (b BuildRequest) Load(ctx context.Context) (*kustomization.Kustomization, error) {
	return kustomization.LoadAsFlux(ctx, b.Files, b.Dir, b.Settings)
}

// Build is the answer to a BuildRequest. It is shared, and never changes.
type Build struct {
	Drafts   []manifest.Draft `json:"-"`
	Findings finding.List
	// MatchedPatches holds the cause of the finding that each patch would have if it had matched nothing.
	MatchedPatches []string
	// BeyondFlux lists the steps that Flux would refuse to run. Releases and RanPlugin tell what those were.
	BeyondFlux []kustomization.Step
	Releases   []helm.Rendered
	RanPlugin  bool
	// RemoteBase is the place of a base in another Git repository, or "".
	RemoteBase string
	// Decrypted names the encrypted files that went into the build.
	Decrypted []string
	// IsPrivate is true if a key, a chart or a plugin was used. It then holds for each of the Drafts.
	IsPrivate bool
	// Inputs holds the paths that a build has read before it failed. Such a Build has nothing else.
	Inputs map[string]bool
}

// StoredBuild is a Build as a cache keeps it.
type StoredBuild struct {
	Build
	Objects manifest.Set
}

// Blobs makes it a cache.Value.
func (s *StoredBuild) Blobs() []*[]byte { return s.Objects.Blobs() }

// Stored prints a Build that has used neither a chart nor a plugin.
func (b *Build) Stored() *StoredBuild {
	return &StoredBuild{Build: *b, Objects: manifest.Finish(b.Drafts)}
}

// Open is the reverse of Stored.
func (s *StoredBuild) Open() *Build {
	build := s.Build
	build.Drafts = s.Objects.Drafts()
	return &build
}
