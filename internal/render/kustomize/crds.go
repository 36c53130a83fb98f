package kustomize

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
)

// definitions is a file of the field crds: OpenAPI definitions, by the name of their Go type.
type definitions map[string]struct{ Schema spec.Schema }

// parseDefinitions returns the field specs that the x-kubernetes extensions of each kind ask for.
func parseDefinitions(data []byte) (*fieldSpecs, error) {
	var all definitions
	if len(data) == 0 || yaml.Unmarshal(data, &all) != nil {
		return nil, fault.Errorf("it does not hold OpenAPI definitions").WithFix("list a CustomResourceDefinition under resources; crds takes definitions by their type's name")
	}
	specs := &fieldSpecs{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		properties := all[name].Schema.Properties
		isKind := !slices.ContainsFunc([]string{"apiVersion", "kind", "metadata"}, func(key string) bool {
			_, has := properties[key]
			return !has
		})
		if isKind {
			all.collect(specs, types.FieldSpec{Gvk: resid.Gvk{Kind: name[strings.LastIndex(name, ".")+1:]}}, []string{name})
		}
	}
	return specs, nil
}

// collect adds the specs for the fields beneath parent. The last of trail is its type, and the others hold it.
func (d definitions) collect(specs *fieldSpecs, parent types.FieldSpec, trail []string) {
	properties := d[trail[len(trail)-1]].Schema.Properties
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		property := properties[key]
		field := types.FieldSpec{Gvk: parent.Gvk, Path: path.Join(parent.Path, key)}
		for extension, list := range map[string]*types.FsSlice{"annotation": &specs.CommonAnnotations, "label-selector": &specs.CommonLabels, "identity": &specs.NamePrefix} {
			if _, ok := property.Extensions.GetString("x-kubernetes-" + extension); ok {
				*list = append(*list, field)
			}
		}
		version, hasVersion := property.Extensions.GetString("x-kubernetes-object-ref-api-version")
		kind, hasKind := property.Extensions.GetString("x-kubernetes-object-ref-kind")
		if hasVersion && hasKind {
			nameKey, _ := property.Extensions.GetString("x-kubernetes-object-ref-name-key")
			referrer := types.FieldSpec{Gvk: parent.Gvk, Path: path.Join(field.Path, cmp.Or(nameKey, "name"))}
			specs.NameReference = append(specs.NameReference, nameReference{Gvk: resid.Gvk{Version: version, Kind: kind}, Referrers: types.FsSlice{referrer}})
		}
		if inner := property.Ref.String(); inner != "" && !slices.Contains(trail, inner) {
			d.collect(specs, field, append(slices.Clip(trail), inner))
		}
	}
}
