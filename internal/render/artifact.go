package render

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/chart"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/oci"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Artifact returns the objects that Flux would apply from an artifact, if it were given a target's subdir as its path.
func (r Renderer) Artifact(ctx context.Context, artifact *oci.Artifact, t config.Target) (*cluster.State, error) {
	files, err := artifact.Files()
	if err != nil {
		return nil, err
	}
	vault := r.vault()
	var drafts []manifest.Draft
	if packed := oci.ManifestsIn(files); len(packed) > 0 {
		drafts, err = readPacked(packed, files, t.Subdir)
	} else {
		drafts, err = buildFiles(ctx, vault, files, t.Subdir)
	}
	set := manifest.Finish(drafts)
	if err == nil {
		err = set.CheckUnique()
	}
	if err != nil {
		return nil, vault.Mask(secret.Public{}).Error(err)
	}
	return cluster.Stored(set, vault.Mask(secret.Public{}).WithoutPlainSecrets(), Settings(t)), nil
}

// readPacked returns the objects of an artifact of ours. Of a cluster, subdir may pick some directories.
func readPacked(packed []oci.Manifests, files map[string][]byte, subdir string) ([]manifest.Draft, error) {
	chosen := slices.DeleteFunc(slices.Clone(packed), func(file oci.Manifests) bool {
		return subdir != "" && path.Dir(file.Name) != subdir && (file.Owner == "" || !strings.HasPrefix(file.Name, subdir+"/"))
	})
	if len(chosen) == 0 {
		return nil, fault.Errorf("the artifact has its objects in %s, and not under %s", packed[0].Name, subdir).WithFix("correct --subdir")
	}
	var all []manifest.Draft
	for _, file := range chosen {
		drafts, err := manifestdir.Reader{Rendered: true}.Parse(file.Name, files[file.Name])
		if err != nil {
			return nil, err
		}
		for _, draft := range drafts {
			draft.Owner = file.Owner
			all = append(all, draft)
		}
	}
	return all, nil
}

// buildFiles runs no program and downloads nothing, since anyone may have written the files.
func buildFiles(ctx context.Context, vault *secret.Vault, files map[string][]byte, subdir string) ([]manifest.Draft, error) {
	dir, err := os.MkdirTemp(host.From(ctx).TempDir, "gitops-build-")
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
	r := Renderer{Files: &workspace.Workspace{Offline: true}, Charts: chart.NewSource(chart.Options{Offline: true})}
	j := r.newJob(config.Target{Options: config.Options{Render: config.Render{Raw: true, NoExec: true}}})
	j.files = j.files.Inside(dir, "artifact")
	drafts, err := j.newPass(vault).loadAsFlux(ctx, filepath.Join(dir, subdir))
	if err != nil {
		// The advice for a target of one's own would name flags that do not apply here.
		cause := strings.NewReplacer("--no-exec", "an artifact's reader", "--offline", "an artifact's reader").Replace(err.Error())
		return nil, fault.Errorf("%s", cause).WithFix("name an artifact that Flux can build as it is; --subdir picks one of its directories")
	}
	return flux.DropLocalConfig(drafts), nil
}
