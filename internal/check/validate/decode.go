package validate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// decode fills typed from an object's fields. Unlike a strict JSON decoder, it reports each field that does
// not fit, with its place and the nearest field. It leaves those out, and also the values that are not known.
func (in *inspection) decode(fields manifest.Map, typed any) bool {
	data, err := json.Marshal(in.fit(fields, reflect.TypeOf(typed), nil))
	if err == nil {
		err = json.Unmarshal(data, typed)
	}
	if err != nil {
		in.add(Problem{Code: finding.InvalidObject, Text: "does not fit its kind"})
	}
	return err == nil
}

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

// fit returns the part of a value that a type can hold.
func (in *inspection) fit(value any, t reflect.Type, path *field.Path) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	mapping, isMapping := value.(manifest.Map)
	list, isList := value.([]any)
	if text, isText := value.(string); isText && in.settings.isUnknown(text) {
		if in.skip(path); t.Kind() != reflect.String {
			return nil
		}
	}
	switch {
	case value == nil:
		return nil
	case reflect.PointerTo(t).Implements(unmarshaler):
	case isMapping && t.Kind() == reflect.Struct:
		return in.fitStruct(mapping, t, path)
	case isMapping && t.Kind() == reflect.Map:
		for _, key := range manifest.Keys(mapping) {
			// A built-in kind drops a null. The schema of a CRD does not allow one.
			isRefused := mapping[key] == nil && isFlux(in.id.Group) && !in.byHelm && isWithin("spec", path.String())
			at{in, path.Key(key)}.refuse(isRefused, "", `is null, as an empty variable without quotes is; write ""`)
			mapping[key] = in.fit(mapping[key], t.Elem(), path.Key(key))
		}
		return mapping
	case isList && t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		for i := range list {
			list[i] = in.fit(list[i], t.Elem(), path.Index(i))
		}
		return list
	}
	return in.fitScalar(value, t, path)
}

func (in *inspection) fitStruct(mapping manifest.Map, t reflect.Type, path *field.Path) any {
	fields := kubeapi.FieldsOf(t)
	if isFlux(in.id.Group) {
		in.fitLaterFields(mapping, t, path)
		for _, name := range sortedKeys(fields) {
			isRequired := !fields[name].IsOmitted && strings.Contains(t.PkgPath(), "fluxcd") && !slices.Contains(optionalInFlux, t.Name()+"."+name)
			at{in, path}.require(!isRequired || mapping[name] != nil, name)
		}
	}
	for _, name := range manifest.Keys(mapping) {
		f, isKnown := fields[name]
		if !isKnown {
			in.addUnknownField(path.Child(name).String(), name, slices.Sorted(maps.Keys(fields)))
			delete(mapping, name)
			continue
		}
		mapping[name] = in.fit(mapping[name], f.Type, path.Child(name))
		if list, isList := mapping[name].([]any); isList && f.MergeKey != "" && !in.byHelm {
			in.checkKeys(list, f.MergeKey, path.Child(name))
		}
	}
	return mapping
}

func (in *inspection) fitScalar(value any, t reflect.Type, path *field.Path) any {
	if _, isText := value.(string); isText && t.Kind() == reflect.String {
		return value
	}
	_, isList := value.([]any)
	data, err := json.Marshal(value)
	if err == nil && json.Unmarshal(data, reflect.New(t).Interface()) == nil && (!isList || t.Kind() != reflect.Slice) {
		return value
	}
	problem := Problem{
		Code: finding.InvalidObject, Field: path.String(), Text: "must be " + describeType(t),
	}
	// A string may be the right type for a quantity or a time, and only have the wrong form.
	if _, isText := value.(string); !isText || t.Kind() != reflect.Struct && t != reflect.TypeFor[[]byte]() {
		problem.Text += ", and is " + describeValue(value)
	}
	if _, isMapping := value.(manifest.Map); t.Kind() == reflect.String && !isMapping && !isList {
		problem.Fix = "put it in quotes"
		if isWithin("metadata.labels", problem.Field) {
			problem.Text += "; Flux would drop all of the object's labels"
		}
	}
	in.add(problem)
	in.skip(path)
	return nil
}

// secondKeys lists what else tells the items of a list apart, with its default.
var secondKeys = map[string][2]string{"containerPort": {"protocol", "TCP"}, "port": {"protocol", "TCP"}, "topologyKey": {"whenUnsatisfiable", ""}}

// checkKeys finds two items with one key, which server-side apply refuses even where the API server would not.
func (in *inspection) checkKeys(list []any, key string, path *field.Path) {
	seen := map[string]bool{}
	for i, item := range list {
		fields, _ := item.(manifest.Map)
		second := secondKeys[key]
		identity := fmt.Sprint(fields[key], " ", cmp.Or(manifest.GetString(fields, second[0]), second[1]))
		at{in, path.Index(i)}.refuse(fields[key] != nil && seen[identity], key, "is given twice in this list, which server-side apply refuses")
		seen[identity] = true
	}
}

func (in *inspection) addUnknownField(path, name string, known []string) {
	problem := Problem{Code: finding.UnknownField, Field: path,
		Text: "is not a field of this kind, so Flux would drop it silently", Fix: "remove it, or check its indentation"}
	// Flux passes the other kinds through their Go types, which lose the field.
	if isRule := in.id.Group == "rbac.authorization.k8s.io" && isWithin("rules", path); isRule || in.id.IsCRD() || !kubeapi.IsBuiltIn(in.id.Group) {
		problem.Text = "is not a field of this kind, so Flux would refuse the object"
	}
	if nearest, isNear := fault.Nearest(name, known); isNear {
		problem.Fix = fmt.Sprintf("did you mean %q?", nearest)
	} else if slices.Contains(known, "matchLabels") {
		problem.Text, problem.Fix = problem.Text+", and the selector would match more than it should", "put it under matchLabels"
	}
	in.add(problem)
}

func describeType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[resource.Quantity]():
		return "a quantity, such as 500m or 1Gi"
	case t == reflect.TypeFor[intstr.IntOrString]():
		return "an integer or a string"
	case reflect.PointerTo(t).Implements(unmarshaler):
		return "a valid " + strings.ToLower(t.Name())
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "base64"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Struct || kind == reflect.Map:
		return "a mapping"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Float64:
		return "a number"
	}
	return fmt.Sprintf("a %d-bit integer", t.Bits())
}

func describeValue(value any) string {
	switch value.(type) {
	case manifest.Map:
		return "a mapping"
	case []any:
		return "a list"
	case string:
		return "a string"
	case bool:
		return "a Boolean"
	}
	return "a number"
}
