// Package publish puts a State in a registry or a layout, and reads it back: push, promote, pull and history.
// It also makes the Flux objects that consume an artifact.
//
// A push has two steps. Prepare decides a Release and sends nothing. Upload and Finish then carry it out.
package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"gitops-build/internal/ci"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/memo"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/sealing"
)

// Publisher publishes the targets of one run. It is safe for concurrent use.
type Publisher struct {
	Access oci.Access
	// Renderer reads the artifacts that are published already.
	Renderer render.Renderer
	Keyring  sealing.Keyring
	// OwnDirs lists what the run itself writes, which makes no work tree dirty.
	OwnDirs []string

	heads memo.Map[string, git.Head]
	keys  memo.Map[string, *oci.SigningKey]
}

// FindHead describes the commit that an artifact is made from. Git is asked only if it is called.
type FindHead func() (git.Head, error)

// Head finds the commit that a target is built from: from Git, or else from the CI's variables.
func (p *Publisher) Head(ctx context.Context, t config.Target) FindHead {
	return func() (git.Head, error) {
		top := git.Top(t.Root)
		return p.heads.Do(top, func() (git.Head, error) {
			if top == "" {
				return ci.CompleteHead(host.From(ctx), git.Head{}), nil
			}
			head, err := git.Repo{Top: top}.Head(ctx, p.OwnDirs)
			return ci.CompleteHead(host.From(ctx), head), err
		})
	}
}

// Open prepares to use the repository at an address.
func Open(ctx context.Context, url string, access oci.Access) (*oci.Repository, error) {
	location, err := oci.ParseLocation(url)
	if err != nil {
		return nil, err
	}
	return oci.Open(ctx, location, access)
}

// annotations returns what an artifact records of its origin.
func annotations(h host.Host, t config.Target, head git.Head, charts []cluster.Chart) (map[string]string, error) {
	provenance := ci.Provenance{
		Head: head, Source: t.Source, Revision: t.Revision,
		KubeVersion: cmp.Or(t.KubeVersion, helm.DefaultKubeVersion()),
	}
	if len(charts) > 0 {
		list, _ := json.Marshal(charts) // They hold only strings.
		provenance.Charts = string(list)
	}
	all, err := provenance.Annotations(h)
	if err != nil {
		return nil, err
	}
	maps.Copy(all, t.Annotations.Map())
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all, nil
}
