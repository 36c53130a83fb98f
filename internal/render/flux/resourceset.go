package flux

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/resourceset"
	"gitops-build/internal/secret"
)

func init() {
	controllers[manifest.ResourceSetKind] = func(r *round, u *unit) controller {
		return &resourceSet{unit: u, round: r}
	}
}

// resourceSet is the controller of one of the Flux Operator's ResourceSets.
type resourceSet struct {
	*unit
	round *round
	// hasPrivateInputs is true if a provider may give it a decrypted value.
	hasPrivateInputs bool
}

func (s *resourceSet) reconcile(ctx context.Context) error {
	vault := s.round.Helm.Vault
	fields, err := s.parent.open(vault, s.definition)
	if errors.Is(err, errNoKey) {
		s.block("it is encrypted, and no available key decrypts it")
		return nil
	} else if err != nil {
		return err
	}
	providers, err := s.providers(ctx, manifest.GetMaps(fields, "spec", "inputsFrom"))
	if err != nil {
		return err
	}
	if s.notFollowed != "" {
		return resourceset.Parse(ctx, fields)
	}
	objects, err := s.recall(ctx, fields, providers)
	name := s.inherited.firstIn([]any{fields["spec"], providers})
	if err != nil && name != "" && !errors.Is(err, resourceset.ErrTemplate) && !errors.Is(err, helm.ErrRunaway) {
		s.block("it does not render without ${%s}, which is not known here: %v", name, err)
		return nil
	}
	for _, object := range objects {
		draft := manifest.Draft{Fields: object, Origin: s.definition.Origin, Line: s.definition.Line, Owner: s.name()}
		draft.IsPrivate = s.isPrivate()
		s.fillCopy(&draft)
		vault.RedactInErrors(object)
		s.objects = append(s.objects, draft)
	}
	return err
}

// render also traces the secrets that the templates compute with.
func (s *resourceSet) render(
	ctx context.Context, fields manifest.Map, providers []resourceset.Provider,
) ([]manifest.Map, error) {
	objects, err := resourceset.Render(ctx, fields, providers)
	vault := s.round.Helm.Vault
	if err != nil || !vault.Used() {
		return objects, err
	}
	vault.Follow(templateInput(fields, providers), asList(objects), func(altered any) any {
		parts := altered.([]any)
		others := slices.Clone(providers)
		for i := range others {
			others[i].Inputs = manifest.GetMaps(manifest.Map{"inputs": parts[i+1]}, "inputs")
		}
		// Without a result, all of the true one counts as secret.
		again, _ := resourceset.Render(ctx, parts[0].(manifest.Map), others)
		return asList(again)
	})
	return objects, nil
}

// templateInput returns the ResourceSet, and then the inputs of each provider.
func templateInput(fields manifest.Map, providers []resourceset.Provider) []any {
	input := []any{fields}
	for _, provider := range providers {
		input = append(input, asList(provider.Inputs))
	}
	return input
}

func asList(mappings []manifest.Map) []any {
	list := make([]any, len(mappings))
	for i, mapping := range mappings {
		list[i] = mapping
	}
	return list
}

// fillCopy gives a ConfigMap the data that copyFrom asks for. A Secret stays empty, so that no output gains one that
// the repository keeps encrypted. Whoever reads either goes to the original.
func (s *resourceSet) fillCopy(draft *manifest.Draft) {
	id, isCopy := originalOf(*draft)
	if !isCopy || !id.IsCore("ConfigMap") {
		return
	}
	original := s.round.lookUp(id)
	if original == nil || original.ID() != id || secret.HasMetadata(original.Fields) {
		return
	}
	for _, field := range []string{"data", "binaryData"} {
		delete(draft.Fields, field)
		if data := manifest.GetMap(original.Fields, field); data != nil {
			draft.Fields[field] = data
		}
	}
	draft.IsPrivate = draft.IsPrivate || original.isPrivate()
	s.inheritFrom(original)
}

// inheritFrom notes that the unit's objects may hold the placeholders of another object.
func (s *resourceSet) inheritFrom(object *appliedObject) {
	if object.owner != nil {
		s.addUnknowns(object.owner.placeholders())
	}
}

func (s *resourceSet) addUnknowns(more unknowns) {
	all := unknowns{}
	maps.Copy(all, s.inherited)
	maps.Copy(all, more)
	s.inherited = all
}

func originalOf(draft manifest.Draft) (id manifest.ID, isCopy bool) {
	id = draft.ID()
	id.Namespace, id.Name, isCopy = strings.Cut(draft.Annotation(manifest.OperatorPrefix+"copyFrom"), "/")
	return id, isCopy
}

// withData returns the ConfigMap or Secret that has the data of one that a ResourceSet copies, and any other as it is.
// It returns nil if only the cluster has that data. object may be nil.
func withData(object *appliedObject, find func(manifest.ID) *appliedObject) *appliedObject {
	for range maxIncludeDepth {
		if object == nil || object.owner == nil || object.owner.id.GroupKind() != manifest.ResourceSetKind {
			return object
		}
		if object.Annotation(manifest.OperatorPrefix+"convertKubeConfigFrom") != "" {
			return nil
		}
		id, isCopy := originalOf(object.Draft)
		if !isCopy {
			return object
		}
		if object = find(id); object != nil && object.ID() != id {
			return nil
		}
	}
	return nil
}

func (s *resourceSet) describe(into *cluster.Unit) {
	into.Kind = cluster.ResourceSet
	into.Policy = cluster.PolicyOf(s.definition.Fields)
}
