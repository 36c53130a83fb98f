package kustomize

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/workspace"
)

// fieldSpecs says which fields each transformer changes. It has the form of a
// file of configurations, and never changes once it is made.
type fieldSpecs struct {
	NamePrefix                types.FsSlice   `json:"namePrefix"`
	NameSuffix                types.FsSlice   `json:"nameSuffix"`
	Namespace                 types.FsSlice   `json:"namespace"`
	CommonLabels              types.FsSlice   `json:"commonLabels"`
	Labels                    types.FsSlice   `json:"labels"`
	TemplateLabels            types.FsSlice   `json:"templateLabels"`
	VolumeClaimTemplateLabels types.FsSlice   `json:"volumeClaimTemplateLabels"`
	CommonAnnotations         types.FsSlice   `json:"commonAnnotations"`
	VarReference              types.FsSlice   `json:"varReference"`
	Images                    types.FsSlice   `json:"images"`
	Replicas                  types.FsSlice   `json:"replicas"`
	NameReference             []nameReference `json:"nameReference"`
}

// nameReference lists the fields that may name an object of one type.
type nameReference struct {
	resid.Gvk `json:",inline"`
	Referrers types.FsSlice `json:"fieldSpecs"`
}

func (f *fieldSpecs) lists() []*types.FsSlice {
	return []*types.FsSlice{
		&f.NamePrefix, &f.NameSuffix, &f.Namespace, &f.CommonLabels, &f.Labels, &f.TemplateLabels,
		&f.VolumeClaimTemplateLabels, &f.CommonAnnotations, &f.VarReference, &f.Images, &f.Replicas,
	}
}

// addConfigurations adds the default field specs, and those of a kustomization's configurations and crds.
func (a *accumulation) addConfigurations(k *kustomization.Kustomization) error {
	configured, err := mergeFiles(k.Configurations, parseConfiguration)
	if err != nil {
		return err
	}
	fromCRDs, err := mergeFiles(k.CRDs, parseDefinitions)
	if err != nil {
		return err
	}
	if configured, err = defaultFieldSpecs().merge(configured); err == nil {
		a.fieldSpecs, err = a.fieldSpecs.merge(configured)
	}
	if err == nil {
		a.fieldSpecs, err = a.fieldSpecs.merge(fromCRDs)
	}
	if err != nil {
		return kustomization.Position{File: k.Name}.Errorf("%w", err)
	}
	return nil
}

// mergeFiles returns nil if there are no files.
func mergeFiles(files []workspace.Content, parse func([]byte) (*fieldSpecs, error)) (*fieldSpecs, error) {
	var merged *fieldSpecs
	for _, file := range files {
		specs, err := parse(file.Data)
		if err == nil {
			merged, err = merged.merge(specs)
		}
		if err != nil {
			return nil, kustomization.Position{File: file.Name}.Errorf("%w", err)
		}
	}
	return merged, nil
}

func parseConfiguration(data []byte) (*fieldSpecs, error) {
	specs := &fieldSpecs{}
	if err := yaml.UnmarshalStrict(data, specs); err != nil {
		return nil, fault.Errorf("it is not a transformer configuration: %s", tidy(err)).WithFix("give lists of field specs, under keys such as nameReference or images")
	}
	specs.sort()
	return specs, nil
}

// merge returns the field specs of both, either of which may be nil. It follows
// kustomize, in which a spec hides any later one for the same path and a wider type.
func (f *fieldSpecs) merge(more *fieldSpecs) (*fieldSpecs, error) {
	if more == nil {
		return f, nil
	}
	if defaults := defaultFieldSpecs(); more == defaults && (f == nil || f == defaults) {
		return defaults, nil
	}
	merged := *cmp.Or(f, &fieldSpecs{})
	var err error
	for i, list := range merged.lists() {
		if *list, err = mergeSpecs(*list, *more.lists()[i]); err != nil {
			return nil, err
		}
	}
	merged.NameReference = slices.Clone(merged.NameReference)
	for _, added := range more.NameReference {
		i := slices.IndexFunc(merged.NameReference, func(known nameReference) bool { return known.Equals(added.Gvk) })
		if i < 0 {
			merged.NameReference = append(merged.NameReference, added)
		} else if merged.NameReference[i].Referrers, err = mergeSpecs(merged.NameReference[i].Referrers, added.Referrers); err != nil {
			return nil, err
		}
	}
	merged.sort()
	return &merged, nil
}

// mergeSpecs returns a new list.
func mergeSpecs(specs types.FsSlice, more ...types.FsSlice) (types.FsSlice, error) {
	specs = slices.Clone(specs)
	for _, spec := range slices.Concat(more...) {
		var err error
		if specs, err = specs.MergeOne(spec); err != nil {
			return nil, fault.Errorf("two field specs for %s differ in create", spec.Path).WithFix("give both the same value of create; kustomize's default spec may be one of them")
		}
	}
	return specs, nil
}

func (f *fieldSpecs) sort() {
	for _, list := range f.lists() {
		slices.SortStableFunc(*list, func(a, b types.FieldSpec) int { return compareTypes(a.Gvk, b.Gvk) })
	}
	slices.SortStableFunc(f.NameReference, func(a, b nameReference) int { return compareTypes(a.Gvk, b.Gvk) })
}

func compareTypes(a, b resid.Gvk) int {
	switch {
	case a.Equals(b):
		return 0
	case a.IsLessThan(b):
		return -1
	}
	return 1
}
