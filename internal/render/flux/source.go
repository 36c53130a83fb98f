package flux

import (
	"cmp"
	"context"
	"fmt"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/workspace"
)

// source is a kind that provides files. An implementation embeds clusterOnly for what its kind does not offer.
type source interface {
	// files returns what a Kustomization reads from the source, or says why that is not available.
	// object is nil only for an ExternalArtifact.
	files(r *round, id manifest.ID, object *appliedObject) (sourceFolder, error)
	// chartWithin loads one of the source's charts, for a sourceRef.
	chartWithin(ctx context.Context, c chartRequest, spec sourcev1.HelmChartSpec) error
	// chartItself loads the chart that the source is, for a chartRef.
	chartItself(ctx context.Context, c chartRequest) error
}

// sources holds the implementation of each kind.
var sources = map[string]source{}

func sourceOf(id manifest.ID) source { return cmp.Or[source](sources[id.Kind], clusterOnly{}) }

func sourceID(kind, namespace, name string) manifest.ID {
	return manifest.ID{Group: sourcev1.GroupVersion.Group, Kind: kind, Namespace: namespace, Name: name}
}

// chartRequest is a release that asks a source for its chart. The source sets the Chart of into, and what Flux
// changes in it.
type chartRequest struct {
	*release
	source manifest.ID
	into   *helm.Release
}

// clusterOnly is a source that only a cluster can read, such as a Bucket.
type clusterOnly struct{}

func (clusterOnly) files(_ *round, id manifest.ID, _ *appliedObject) (sourceFolder, error) {
	return absent(id, "is not this repository"), nil
}

func (s clusterOnly) chartWithin(ctx context.Context, c chartRequest, _ sourcev1.HelmChartSpec) error {
	return s.chartItself(ctx, c)
}

func (clusterOnly) chartItself(_ context.Context, c chartRequest) error {
	return fault.Errorf("its chart comes from %s, which only a cluster can read", nameOf(c.source)).
		OfKind(errUnavailable).
		WithFix("use a HelmRepository, OCIRepository or GitRepository, or drop --expand-helmreleases")
}

// absent returns the content of a source that is not available. reason completes a sentence about the source.
func absent(id manifest.ID, reason string) sourceFolder {
	return sourceFolder{absence: fmt.Sprintf("its source %s %s", nameOf(id), reason)}
}

// filesOf returns the content of a source. It downloads nothing, and so the result may still have to be completed.
func (r *round) filesOf(id manifest.ID) (sourceFolder, error) {
	dir := r.localSource(id)
	object := r.lookUp(id)
	switch {
	case dir != "":
		kind, _, err := r.Files.Stat(dir)
		if err == nil && kind != workspace.Dir {
			err = fault.Errorf("%s, which --local-sources gives for %s, is not a directory",
				r.Files.Name(dir), nameOf(id)).OfKind(fault.ErrUsage).WithFix("correct the path")
		}
		if err != nil {
			return sourceFolder{}, err
		}
		return r.artifactAt(dir, object)
	case r.isBootstrap(id):
		return r.artifactAt(r.start.top, object)
	case object == nil && id.Kind != sourcev1.ExternalArtifactKind:
		return absent(id, "is not defined in this repository"), nil
	}
	return sourceOf(id).files(r, id, object)
}

// localSource returns the directory that the user has named for one of some sources, or "".
func (f *Reconciler) localSource(ids ...manifest.ID) string {
	for _, id := range ids {
		if dir := f.LocalSources[id.String()]; dir != "" {
			return disk.Real(dir)
		}
	}
	return ""
}
