package render

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gitops-build/internal/render/flux"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// SharedBuilds lets a run build each directory of its clusters once: for the selection of targets,
// for each cluster that has it, and for both sides of a diff. The zero value is ready to use.
type SharedBuilds struct {
	builds sync.Map // key to sharedBuild
}

type sharedBuild struct {
	*flux.Build
	root string
	// record holds what the build has read.
	record *workspace.Reader
}

// buildOrShare returns a directory's build. Only one that depends on nothing but plain files is shared.
func (p *pass) buildOrShare(ctx context.Context, folder flux.Folder) (*flux.Build, error) {
	shared := p.renderer.Builds
	if shared == nil {
		shared = &SharedBuilds{}
	}
	root, _ := json.Marshal(p.Root) // A string always marshals.
	key := strings.ReplaceAll(folder.Key(), strings.Trim(string(root), `"`), "") + strconv.FormatBool(p.Unrestricted())
	if found, ok := shared.builds.Load(key); ok {
		switch earlier := found.(sharedBuild); {
		case earlier.root == p.Root:
			p.files.Adopt(earlier.record)
			return earlier.Build, nil
		case p.renderer.IsAsInWorkTree != nil && p.renderer.IsAsInWorkTree(earlier.root, p.Root, earlier.record.Touched()):
			return earlier.Build, nil
		}
	}
	folder.Files = folder.Files.Fork()
	build, err := p.buildFolder(ctx, folder)
	p.files.Adopt(folder.Files)
	if err == nil && p.renderer.IsAsInWorkTree == nil && len(build.BeyondFlux) == 0 && !slices.ContainsFunc(folder.Files.Contents(), secret.IsEncrypted) {
		shared.builds.Store(key, sharedBuild{build, p.Root, folder.Files})
	}
	return build, err
}
