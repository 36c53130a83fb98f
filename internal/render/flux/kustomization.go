package flux

import (
	"cmp"
	"context"
	"errors"
	"maps"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"gitops-build/internal/cache"
	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
)

func init() {
	controllers[kustomizationID("", "")] = func(r *round, u *unit) controller { return newKustomization(r, u) }
}

func kustomizationID(namespace, name string) manifest.ID {
	group := kustomizev1.GroupVersion.Group
	return manifest.ID{Group: group, Kind: kustomizev1.KustomizationKind, Namespace: namespace, Name: name}
}

// fluxKustomization is the controller of a Flux Kustomization.
type fluxKustomization struct {
	*unit
	round *round
	spec  kustomizev1.KustomizationSpec
	// These are as in cluster.Source.
	hasWrongSourceKind, lacksSource, lacksPath, isFetched, isDownloadable bool
}

// newKustomization reads a unit's definition. What keeps it from being followed is noted in the unit.
func newKustomization(r *round, u *unit) *fluxKustomization {
	k := &fluxKustomization{unit: u, round: r}
	fields, err := u.parent.open(r.Helm.Vault, u.definition)
	switch {
	case errors.Is(err, errNoKey):
		u.block("it is encrypted, and no available key decrypts it")
	case err != nil:
		u.err = err
	default:
		u.err = k.decode(fields)
	}
	u.isRemote = k.spec.KubeConfig != nil
	return k
}

// specFields lists what affects the objects. The rest is not decoded, since a placeholder in it may not fit its type.
var specFields = []string{
	"sourceRef", "path", "components", "ignoreMissingComponents", "patches", "images", "targetNamespace", "namePrefix",
	"nameSuffix", "buildMetadata", "commonMetadata", "postBuild", "decryption", "dependsOn", "kubeConfig",
}

func (k *fluxKustomization) decode(fields manifest.Map) error {
	written := manifest.GetMap(fields, "spec")
	if written["patchesStrategicMerge"] != nil || written["patchesJson6902"] != nil {
		return fault.Errorf("Flux has removed patchesStrategicMerge and patchesJson6902").
			WithFix("move them to spec.patches")
	}
	return decodeFields(written, &k.spec, specFields)
}

func (k *fluxKustomization) reconcile(ctx context.Context) error {
	err := k.buildFromSource(ctx)
	if err != nil || k.notFollowed != "" {
		return err
	}
	if k.variables, err = k.round.loadVariables(k); err != nil {
		return err
	}
	objects := make([]manifest.Draft, len(k.build.Drafts))
	for i, draft := range k.build.Drafts {
		draft.IsPrivate = k.build.IsPrivate || isPrivate(k.definition)
		if draft, err = k.variables.substituteIn(draft); err != nil {
			return err
		}
		objects[i] = k.label(draft)
	}
	k.objects = objects
	return nil
}

// buildFromSource builds the unit's directory, or notes in the unit why it cannot be followed.
func (k *fluxKustomization) buildFromSource(ctx context.Context) error {
	r := k.round
	if !k.isDefined() {
		return k.buildTarget(ctx)
	}
	id := k.sourceID()
	names := append([]string{k.id.Namespace, k.id.Name, k.spec.Path, id.Name}, k.spec.Components...)
	// The path of a FluxInstance's root is known to be the target's.
	isSyncedRoot := k == r.root && r.start.source != nil
	if name := k.inherited.firstIn(names); name != "" && !isSyncedRoot {
		k.block("its name, source, path or components depend on ${%s}, which is not known here", name)
		return nil
	}
	k.hasWrongSourceKind = r.isBootstrap(id) && r.hasOtherBootstrap(id)
	source, err := r.filesOf(id)
	if err != nil {
		return err
	}
	source, err = source.read(ctx, completion{mayDownload: r.FetchesSources}, func(source sourceFolder) error {
		return k.buildPath(ctx, source)
	})
	k.isFetched = source.isFetched
	k.staysOnSource = k.staysOnSource || source.isFetched && k != r.root
	if source.absence != "" && k == r.root {
		// Without the root, nothing at all would be checked.
		r.findings.Add(finding.New(finding.NotFollowed, "%s lacks the files that its source includes, since %s",
			k.id, source.absence).About(k.id).WithFix("pass --fetch-sources, or name a copy with --local-sources"))
		return k.buildTarget(ctx)
	}
	if source.absence != "" {
		k.build = nil
		k.notFollowed = source.absence
		k.lacksSource = source.isMissing
		k.isDownloadable = source.isDownloadable
	}
	return err
}

// buildTarget builds the target's directory, from a source with no settings.
func (k *fluxKustomization) buildTarget(ctx context.Context) error {
	source, err := k.round.artifactAt(k.round.start.top, nil)
	if err != nil {
		return err
	}
	return k.buildDir(ctx, source, k.round.rootDir)
}

func (k *fluxKustomization) buildPath(ctx context.Context, source sourceFolder) error {
	dir := source.join(k.spec.Path)
	exists, err := source.has(dir)
	switch {
	case err != nil:
		return err
	case exists:
	case k == k.round.root:
		// Flux applies the target's directory once more, with this very mistake in it.
		k.lacksPath = true
		k.isBlocked = true
		dir = k.round.rootDir
	default:
		k.lacksPath = true
		k.block("its path %s does not exist", k.spec.Path)
		return nil
	}
	return k.buildDir(ctx, source, dir)
}

func (k *fluxKustomization) buildDir(ctx context.Context, source sourceFolder, dir string) (err error) {
	request := BuildRequest{
		Files: source.files, Source: source.key, Dir: dir, Settings: k.settings(), IsFetched: source.isFetched,
		// A root that the repository does not define is taken to have decryption.
		Decrypts: k.spec.Decryption != nil || !k.isDefined(), IsPrivate: isPrivate(k.definition),
	}
	if len(k.spec.Images) > 0 {
		request.Settings.MergesImages = k.round.version().IsAtLeast(fluxinstall.Flux29)
		request.Settings.ReplacesImages = k.round.version().IsBefore(fluxinstall.Flux29)
	}
	k.build, err = k.round.builds.Do(request.Key(), func() (*Build, error) { return k.round.Build(ctx, request) })
	return err
}

func (k *fluxKustomization) sourceID() manifest.ID {
	ref := k.spec.SourceRef
	return sourceID(ref.Kind, cmp.Or(ref.Namespace, k.id.Namespace), ref.Name)
}

func (k *fluxKustomization) settings() kustomization.FluxSettings {
	s := k.spec
	settings := kustomization.FluxSettings{
		At:              kustomization.Position{File: k.definition.Origin, Line: k.definition.Line},
		TargetNamespace: s.TargetNamespace, NamePrefix: s.NamePrefix, NameSuffix: s.NameSuffix,
		Components: s.Components, IgnoreMissingComponents: s.IgnoreMissingComponents,
		Patches: changesOf(s.Patches, s.Images),
	}
	for _, option := range s.BuildMetadata {
		settings.BuildMetadata = append(settings.BuildMetadata, string(option))
	}
	return settings
}

// label returns an object with the Kustomization's common metadata, and the labels by which Flux knows its owner.
func (k *fluxKustomization) label(draft manifest.Draft) manifest.Draft {
	draft.Owner = k.name()
	if secret.IsCiphertext(draft.ID().Kind) {
		return draft
	}
	draft.Fields = maps.Clone(draft.Fields)
	draft.Fields["metadata"] = manifest.Clone(manifest.GetMap(draft.Fields, "metadata"))
	if common := k.spec.CommonMetadata; common != nil {
		addMetadata(draft, common.Labels, common.Annotations)
	}
	owner := map[string]string{manifest.OwnerNameLabel: k.id.Name, manifest.OwnerNamespaceLabel: k.id.Namespace}
	addMetadata(draft, owner, nil)
	return draft
}

func addMetadata(draft manifest.Draft, labels, annotations map[string]string) {
	for key, value := range labels {
		manifest.Put(draft.Fields, value, "metadata", "labels", key)
	}
	for key, value := range annotations {
		draft.Annotate(key, value)
	}
}

func (k *fluxKustomization) describe(into *cluster.Unit) {
	r := k.round
	into.Kind = cluster.Kustomization
	into.Source = cluster.Source{
		ID: k.sourceID(), Path: k.spec.Path, IsOfOtherKind: k.hasWrongSourceKind, LacksPath: k.lacksPath,
		IsMissing: k.lacksSource, IsFetched: k.isFetched, IsDownloadable: k.isDownloadable,
		Request:    r.requestOf(k.sourceID(), 0),
		PathIsRoot: r.rootDir != r.start.top && sourceFolder{dir: r.start.top}.join(k.spec.Path) == r.rootDir,
	}
	for _, ref := range k.spec.DependsOn {
		id := kustomizationID(cmp.Or(ref.Namespace, k.id.Namespace), ref.Name)
		dependency := cluster.Reference{ID: id, HasUnknownVariable: k.inherited.firstIn(id) != ""}
		into.DependsOn = append(into.DependsOn, dependency)
	}
	if k.err != nil {
		into.Source.Request += k.variablesDigest()
	}
	into.Policy = k.policy()
	if len(k.inherited) > 0 {
		into.Build.UnknownSetting = k.inherited.firstIn(k.settings())
	}
}

// variablesDigest changes with the objects that substituteFrom names.
func (k *fluxKustomization) variablesDigest() string {
	var printed []byte
	for _, ref := range cmp.Or(k.spec.PostBuild, &kustomizev1.PostBuild{}).SubstituteFrom {
		named := k.round.find(manifest.ID{Kind: ref.Kind, Namespace: k.id.Namespace, Name: ref.Name})
		if object := withData(named, k.round.find); object != nil {
			printed = append(printed, manifest.Print(object.Fields)...)
		}
	}
	return cache.Digest(printed)
}

func (k *fluxKustomization) policy() cluster.Policy {
	policy := cluster.PolicyOf(k.definition.Fields)
	policy.HasDecryption = k.spec.Decryption != nil
	policy.HasPostBuild = k.spec.PostBuild != nil
	policy.TargetNamespace = k.spec.TargetNamespace
	policy.IsRemote = k.isRemote
	return policy
}
