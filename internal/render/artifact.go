package render

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"gitops-build/internal/chart"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/oci"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Artifact returns the objects that Flux would apply from an artifact. subdir is the
// path that Flux is given.
func (r Renderer) Artifact(ctx context.Context, artifact *oci.Artifact, subdir string) (manifest.Set, secret.Mask, error) {
	files, err := artifact.Files()
	if err != nil {
		return nil, secret.Mask{}, err
	}
	vault := r.vault()
	var drafts []manifest.Draft
	if name, ok := oci.Manifests(files); ok && subdir != "" && path.Dir(name) != subdir {
		err = fault.Errorf("the artifact has its objects in %s, and not under %s", name, subdir).WithFix("correct --subdir")
	} else if ok {
		drafts, err = manifestdir.Reader{Rendered: true}.Parse(name, files[name])
	} else {
		drafts, err = buildFiles(ctx, vault, files, subdir)
	}
	set := manifest.Finish(drafts)
	if err == nil {
		err = set.CheckUnique()
	}
	if err != nil {
		return set, secret.Mask{}, vault.Mask(secret.Public{}).Error(err)
	}
	return set, vault.Mask(secret.Public{}).WithoutPlainSecrets(), nil
}

// buildFiles runs no program and downloads nothing, since anyone may have written the files.
func buildFiles(ctx context.Context, vault *secret.Vault, files map[string][]byte, subdir string) ([]manifest.Draft, error) {
	dir, err := os.MkdirTemp("", "gitops-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	dir = disk.Real(dir)
	for name, data := range files {
		if !filepath.IsLocal(name) {
			return nil, fault.Errorf("the artifact holds the path %q, which this system cannot", name).WithFix("pull it on Linux")
		}
		if err := disk.Write(filepath.Join(dir, name), bytes.NewReader(data)); err != nil {
			return nil, fmt.Errorf("cannot unpack %s: %w", name, fault.Bare(err))
		}
	}
	r := Renderer{Files: &workspace.Workspace{Offline: true}, Charts: chart.NewSource(chart.Options{Offline: true}, nil)}
	j := r.newJob(config.Target{Options: config.Options{Render: config.Render{Raw: true, NoExec: true}}})
	j.files = j.files.Inside(dir, "artifact")
	drafts, err := j.newPass(vault).loadAsFlux(ctx, filepath.Join(dir, subdir))
	if err != nil {
		// The advice for a target of one's own would name flags that do not apply here.
		cause := strings.NewReplacer("--no-exec", "an artifact's reader", "--offline", "an artifact's reader").Replace(err.Error())
		return nil, fault.Errorf("%s", cause).WithFix("name an artifact that Flux can build as it is; --subdir picks one of its folders")
	}
	return flux.DropLocalConfig(drafts), nil
}
