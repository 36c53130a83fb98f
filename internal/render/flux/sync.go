package flux

import (
	"context"
	"slices"
	"strings"

	kustomizeapi "github.com/fluxcd/pkg/apis/kustomize"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/cluster"
	"gitops-build/internal/disk"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/ksops"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/kustomize"
)

// readFlux returns the Flux that the round's objects install. It is for the time after the round has run.
func (r *round) readFlux() fluxinstall.Installation {
	objects := r.objects
	if !r.isCluster() {
		objects = r.everything()
	}
	c := fluxinstall.Cluster{Namespace: r.Namespace, Find: func(id manifest.ID) manifest.Map {
		if object := objects.find(id); object != nil {
			return object.Fields
		}
		return nil
	}}
	for _, holder := range slices.Concat(objects.ofKind(releaseKind), objects.ofKind(manifest.FluxInstanceKind)) {
		c.Holders = append(c.Holders, holder.ID())
	}
	return fluxinstall.Read(c, r.FluxVersion)
}

// synced is what the sync of a FluxInstance makes. Both fields are nil if the cluster has none that can be followed.
type synced struct {
	source *appliedObject
	root   *fluxKustomization
}

// findSync returns the source and the root Kustomization of the cluster's FluxInstance, with its patches.
func (r *round) findSync(ctx context.Context) synced {
	instance := r.flux().Instance
	source, root := instance.Sync()
	// A cluster that reads its own artifact has the paths of that artifact, and not those of the repository.
	if source == nil || r.isOwnArtifact(manifest.GetString(source, "spec", "url")) {
		return synced{}
	}
	holder := r.objects.find(instance.Holder)
	drafts, err := r.patchSync(ctx, instance, []manifest.Draft{
		{Fields: source, Origin: holder.Origin, Line: holder.Line},
		{Fields: root, Origin: holder.Origin, Line: holder.Line},
	})
	r.sync = cluster.Sync{Objects: manifest.Finish(drafts)}
	if err != nil {
		r.sync.PatchFailure = err.Error()
	}
	if len(drafts) != 2 {
		return synced{}
	}
	u := &unit{id: drafts[1].ID(), definition: drafts[1]}
	u.definition.IsPrivate = r.Helm.Vault.Holds(u.definition.Fields)
	if holder.owner != nil {
		u.inherited = holder.owner.placeholders()
	}
	found := synced{source: &appliedObject{drafts[0], holder.owner}, root: newKustomization(r, u)}
	u.controller = found.root
	if found.root.sourceID() != found.source.ID() || u.err != nil {
		found.root = nil
	}
	return found
}

func (f *Reconciler) isOwnArtifact(url string) bool {
	rest, isPrefix := strings.CutPrefix(f.PublishedTo, url)
	return isPrefix && (rest == "" || rest[0] == ':')
}

func (r *round) patchSync(
	ctx context.Context, instance *fluxinstall.Instance, drafts []manifest.Draft,
) ([]manifest.Draft, error) {
	var settings struct{ Patches []kustomizeapi.Patch }
	if err := decodeFields(manifest.GetMap(instance.Spec, "kustomize"), &settings, []string{"patches"}); err != nil {
		return nil, err
	}
	component, err := kustomization.PostRenderer(ctx, r.Files, "kustomize.patches", changesOf(settings.Patches, nil))
	if err != nil {
		return nil, err
	}
	options := kustomize.Options{AsKustomize: true, Secrets: ksops.New(r.Helm.Vault, component)}
	result, err := kustomize.PostRender(ctx, component, drafts, options)
	return result.Drafts, err
}

// appliesTarget reports whether the root of a sync has the target's directory as its path.
func (r *round) appliesTarget(root *fluxKustomization, top string) bool {
	if strings.Contains(root.spec.Path, "${") {
		// The variable may come from the root's own postBuild, which the next round then applies.
		root.spec.Path = disk.Rel(top, r.rootDir)
	}
	return sourceFolder{dir: top}.join(root.spec.Path) == r.rootDir
}

// guessSync returns a start at which a source that nothing defines is this repository. That is right if the
// FluxInstance which names it lies beneath a Kustomization that reads it.
func (r *round) guessSync() (guess start, ok bool) {
	for _, u := range r.units {
		k, isKustomization := u.controller.(*fluxKustomization)
		if !isKustomization || k == r.root || r.start.source != nil || r.start.root != nil {
			continue
		}
		id := k.sourceID()
		isRepository := id.Kind == sourcev1.GitRepositoryKind || id.Kind == sourcev1.OCIRepositoryKind
		if isRepository && id.Namespace == r.Namespace && r.objects[id] == nil && k.notFollowed != "" && !k.isBlocked {
			return start{top: r.start.top, bootstrap: id}, true
		}
	}
	return start{}, false
}

// findStraySync returns the root of a sync whose path leads away from the target's objects, or nil.
// The path may also lead to them through other Kustomizations.
func (r *round) findStraySync(ctx context.Context) *fluxKustomization {
	root := r.start.elsewhere
	if root == nil {
		return nil
	}
	url := manifest.GetString(r.start.source.Fields, "spec", "url")
	isHere := func(remote string) bool { return git.SameRepository(remote, url) }
	remotes := r.Remotes()
	if root.sourceID().Kind == sourcev1.GitRepositoryKind && len(remotes) > 0 && !slices.ContainsFunc(remotes, isHere) {
		r.sync.IsForeign = true
		return nil
	}
	top := r.checkoutAt(r.start.top)
	dir := top.join(root.spec.Path)
	if exists, _ := top.has(dir); !exists {
		root.lacksPath = true
		return root
	}
	there, err := r.runRounds(ctx, dir, nil, nil)
	if err != nil {
		return root
	}
	isLost := func(draft manifest.Draft) bool {
		return there.objects[draft.ID()] == nil || there.objects[draft.ID()].Origin != draft.Origin
	}
	if slices.ContainsFunc(r.root.objects, isLost) {
		return root
	}
	return nil
}
