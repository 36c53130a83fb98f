package flux

import (
	"cmp"
	"context"
	"fmt"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/cache"
	"gitops-build/internal/fetch"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// download returns the artifact of a source that is not on disk.
type download func(ctx context.Context, r *round, object *appliedObject) (sourceFolder, error)

// downloadable returns a source that is absent until it is completed, and stays so unless it may be downloaded.
func (r *round) downloadable(source sourceFolder, object *appliedObject, get download) sourceFolder {
	unavailable := source
	unavailable.isDownloadable = true
	spec := manifest.GetMap(object.Fields, "spec")
	source.complete = func(ctx context.Context, c completion) (sourceFolder, error) {
		switch {
		case !c.mayDownload:
			return unavailable, nil
		case object.owner != nil && object.owner.hasPlaceholderIn([]any{spec["url"], spec["ref"]}):
			return absent(object.ID(), "has an address or a ref that depends on an unknown variable"), nil
		case secret.HasMetadata(object.Fields) && r.Helm.Vault.HasPlaceholders():
			return absent(object.ID(), "is encrypted, and no available key decrypts it"), nil
		}
		artifact, err := get(ctx, r, object)
		if err != nil {
			return artifact, fmt.Errorf("its source %s: %w", nameOf(object.ID()), err)
		}
		return artifact, nil
	}
	return source
}

// checkoutOf returns all the files of a download.
func (r *round) checkoutOf(snapshot fetch.Snapshot, source manifest.ID, url string) sourceFolder {
	label := url
	if r.Helm.Vault.Holds(url) {
		// Reports name each object's file, and would show the decrypted variable.
		label = source.String()
	}
	key := label + " " + snapshot.Key
	checkout, _ := r.folders.Do(key, func() (sourceFolder, error) {
		files := r.Files.InMemory(label, key, snapshot.Files)
		return sourceFolder{
			files: files, dir: files.Root(), key: key, isFetched: true, revision: snapshot.Revision,
		}, nil
	})
	return checkout
}

// requestOf prints all that decides which files a source and its own sources have, short of asking their servers.
func (r *round) requestOf(id manifest.ID, depth int) string {
	object := r.objects[id]
	if id.Kind == sourcev1.ExternalArtifactKind {
		object = r.generatorOf(id)
	}
	if object == nil || depth > maxIncludeDepth {
		return ""
	}
	spec := manifest.GetMap(object.Fields, "spec")
	rules := rulesOf(object)
	request := fmt.Sprint(spec["url"], spec["ref"], spec["layerSelector"], spec["artifacts"], rules)
	for _, included := range rules.includes {
		request += r.requestOf(included.source, depth+1)
	}
	for _, ref := range manifest.GetMaps(spec, "sources") {
		namespace := cmp.Or(manifest.GetString(ref, "namespace"), id.Namespace)
		own := sourceID(manifest.GetString(ref, "kind"), namespace, manifest.GetString(ref, "name"))
		request += r.requestOf(own, depth+1)
	}
	// The address may hold a decrypted variable.
	return cache.Digest([]byte(request))
}

// generatorOf returns the first ArtifactGenerator that may make an ExternalArtifact, or nil.
func (r *round) generatorOf(id manifest.ID) *appliedObject {
	for _, object := range r.lookUpKind(generatorKind) {
		if g, err := r.newGenerator(object); err == nil && g.mayMake(id) {
			return object
		}
	}
	return nil
}
