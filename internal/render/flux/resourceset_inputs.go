package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/resourceset"
)

var providerKind = manifest.ID{Group: manifest.OperatorGroup, Kind: "ResourceSetInputProvider"}

// providers returns the inputs that inputsFrom names, or notes in the unit why they are not known.
func (s *resourceSet) providers(ctx context.Context, inputsFrom []manifest.Map) ([]resourceset.Provider, error) {
	selected := map[string]*appliedObject{}
	for _, ref := range inputsFrom {
		if err := s.selectProviders(ref, selected); err != nil || s.notFollowed != "" {
			return nil, err
		}
	}
	var providers []resourceset.Provider
	for _, name := range slices.Sorted(maps.Keys(selected)) {
		inputs, err := s.inputsOf(ctx, selected[name])
		if err != nil || s.notFollowed != "" {
			return nil, err
		}
		providers = append(providers, resourceset.Provider{ID: selected[name].ID(), Inputs: inputs})
	}
	return providers, nil
}

func (s *resourceSet) selectProviders(ref manifest.Map, selected map[string]*appliedObject) error {
	if name := manifest.GetString(ref, "name"); name != "" {
		id := providerKind
		id.Namespace = s.id.Namespace
		id.Name = name
		if selected[name] = s.round.lookUp(id); selected[name] == nil {
			s.notFollowed = "its inputs come from " + nameOf(id) + ", which is not defined in this repository"
		}
		return nil
	}
	selector, err := labelSelector(manifest.GetMap(ref, "selector"))
	if err != nil {
		return err
	}
	for _, provider := range s.round.lookUpKind(providerKind) {
		if id := provider.ID(); id.Namespace == s.id.Namespace && selector.Matches(labelsOf(provider.Draft)) {
			selected[id.Name] = provider
		}
	}
	return nil
}

func labelSelector(written manifest.Map) (labels.Selector, error) {
	var parsed metav1.LabelSelector
	if err := decodeFields(written, &parsed, []string{"matchLabels", "matchExpressions"}); err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&parsed)
	if err != nil {
		return nil, fault.Errorf("a selector is not valid: %w", err).WithFix("correct it")
	}
	return selector, nil
}

func labelsOf(draft manifest.Draft) labels.Set {
	set := labels.Set{}
	for key, value := range manifest.GetMap(draft.Fields, "metadata", "labels") {
		set[key] = fmt.Sprint(value)
	}
	return set
}

// inputsOf returns what a provider exports, or notes in the unit why that is not known.
func (s *resourceSet) inputsOf(ctx context.Context, provider *appliedObject) ([]manifest.Map, error) {
	id := provider.ID()
	fields, err := provider.owner.open(s.round.Helm.Vault, provider.Draft)
	if errors.Is(err, errNoKey) {
		s.block("%s is encrypted, and no available key decrypts it", nameOf(id))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s.inheritFrom(provider)
	s.hasPrivateInputs = s.hasPrivateInputs || provider.isPrivate()
	exported, isExported := s.round.exportedInputs(id)
	inputs := exported
	switch manifest.GetString(fields, "spec", "type") {
	case "Static":
		inputs = []manifest.Map{{"id": s.staticID(id, exported)}}
		// The export has the values that the cluster has now, and the repository has those that it will have.
		maps.Copy(inputs[0], manifest.GetMap(fields, "spec", "defaultValues"))
		return inputs, nil
	case sourcev1.ExternalArtifactKind:
		if inputs, err = s.artifactInputs(ctx, id, manifest.GetMaps(fields, "spec", "selectors")); err != nil {
			return nil, err
		}
	default:
		if !isExported {
			s.notFollowed = "its inputs come from " + nameOf(id) + ", which needs a network"
		}
	}
	defaults := manifest.GetMap(fields, "spec", "defaultValues")
	for i, input := range inputs {
		inputs[i] = manifest.Map{}
		maps.Copy(inputs[i], defaults)
		maps.Copy(inputs[i], input)
	}
	return inputs, nil
}

// exportedInputs returns those in the status of a provider that --with-objects has from the cluster.
func (f *Reconciler) exportedInputs(provider manifest.ID) (inputs []manifest.Map, isExported bool) {
	for _, draft := range f.Outside {
		if draft.ID() == provider && draft.Fields["status"] != nil {
			return manifest.GetMaps(draft.Fields, "status", "exportedInputs"), true
		}
	}
	return nil, false
}

func (s *resourceSet) staticID(provider manifest.ID, exported []manifest.Map) any {
	if len(exported) > 0 {
		return exported[0]["id"]
	}
	return s.placeholder("id_of_"+resourceset.Key(provider.Name), "the cluster chooses the id of "+nameOf(provider))
}

// placeholder returns a variable that stands for a value which only the cluster knows.
func (s *resourceSet) placeholder(name, reason string) string {
	s.addUnknowns(unknowns{name: reason})
	return "${" + name + "}"
}

// artifactInputs returns an input for each generated ExternalArtifact that one of some selectors has.
func (s *resourceSet) artifactInputs(
	ctx context.Context, provider manifest.ID, selectors []manifest.Map,
) ([]manifest.Map, error) {
	artifacts, err := s.generatedArtifacts(ctx)
	if err != nil {
		return nil, err
	}
	selected := map[string]manifest.Map{}
	for _, written := range selectors {
		selector, err := labelSelector(written)
		if err != nil {
			return nil, err
		}
		namespace := cmp.Or(manifest.GetString(written, "namespace"), provider.Namespace)
		for _, artifact := range artifacts {
			id := artifact.id
			isNamed := cmp.Or(manifest.GetString(written, "name"), id.Name) == id.Name
			isInNamespace := namespace == "*" || namespace == id.Namespace
			if isNamed && isInNamespace && selector.Matches(labels.Set(artifact.labels)) {
				selected[id.Namespace+"/"+id.Name] = s.artifactInput(artifact)
			}
		}
	}
	var inputs []manifest.Map
	for _, name := range slices.Sorted(maps.Keys(selected)) {
		inputs = append(inputs, selected[name])
	}
	return inputs, nil
}

func (s *resourceSet) generatedArtifacts(ctx context.Context) ([]generatedArtifact, error) {
	generators := s.round.lookUpKind(generatorKind)
	if len(generators) == 0 {
		s.notFollowed = "its inputs come from ExternalArtifacts that no ArtifactGenerator of this repository makes"
	}
	var all []generatedArtifact
	for _, object := range generators {
		g, err := s.round.newGenerator(object)
		if err != nil {
			return nil, err
		}
		artifacts, absence, err := g.artifacts(ctx, completion{mayDownload: s.round.FetchesSources})
		if err != nil {
			return nil, err
		}
		if absence != "" {
			s.notFollowed = fmt.Sprintf("its inputs come from %s, and %s", nameOf(object.ID()), absence)
		}
		all = append(all, artifacts...)
	}
	return all, nil
}

func (s *resourceSet) artifactInput(artifact generatedArtifact) manifest.Map {
	id := artifact.id
	input := manifest.Map{}
	for key, value := range artifact.labels {
		input[key] = value
	}
	maps.Copy(input, manifest.Map{
		"id": resourceset.Checksum(id.Namespace + "/" + id.Name), "name": id.Name, "namespace": id.Namespace,
		"revision": s.placeholder("artifact_revision", "the cluster computes the revision of an ExternalArtifact"),
	})
	return input
}
