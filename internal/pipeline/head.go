package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"gitops-build/internal/cache"
	"gitops-build/internal/ci"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/oci"
	"gitops-build/internal/render/helm"
)

// head describes the commit that a target is built from: from Git, or else from the CI's variables.
func (p *Pipeline) head(ctx context.Context, t config.Target) (git.Head, error) {
	top := git.Top(t.Root)
	return p.heads.Do(top, func() (head git.Head, err error) {
		if top != "" {
			if head, err = (git.Repo{Top: top}).Head(ctx, p.ownFolders(ctx)); err != nil {
				return head, err
			}
		}
		if head = ci.CompleteHead(host.From(ctx), head); p.promotedRevision != nil {
			head = ci.HeadAt(*p.promotedRevision, head)
		}
		return head, nil
	})
}

// ownFolders lists what this very run writes, which makes no work tree dirty.
func (p *Pipeline) ownFolders(ctx context.Context) []string {
	var dirs []string
	if dir := cache.Dir(host.From(ctx), p.CacheDir); dir != "" {
		dirs = append(dirs, disk.Real(dir))
	}
	for _, t := range p.project.Targets {
		if location, err := oci.ParseLocation(t.To); err == nil && location.IsLayout {
			dirs = append(dirs, disk.Real(location.Repository))
		}
	}
	return dirs
}

func (p *Pipeline) tagFor(ctx context.Context, t config.Target, template string) (string, error) {
	return ci.ExpandTag(template, func() (git.Head, error) { return p.head(ctx, t) })
}

func (p *Pipeline) annotations(ctx context.Context, r *rendered) (map[string]string, error) {
	t := r.target
	head, err := p.head(ctx, t)
	if err != nil {
		return nil, err
	}
	provenance := ci.Provenance{Head: head, Source: t.Source, Revision: t.Revision, KubeVersion: cmp.Or(t.KubeVersion, helm.DefaultKubeVersion())}
	if len(r.Charts) > 0 {
		charts, _ := json.Marshal(r.Charts) // They hold only strings.
		provenance.Charts = string(charts)
	}
	annotations, err := provenance.Annotations(host.From(ctx))
	if err != nil {
		return nil, err
	}
	maps.Copy(annotations, t.Annotations.Map())
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return annotations, nil
}
