package manifest

import (
	"bytes"
	"regexp"
	"strings"
)

// The functions of this file answer from an object's fields. They spare most objects from being parsed whole.

// printedAsIs matches the texts that Print never folds or escapes.
var printedAsIs = regexp.MustCompile(`^[\w./${}-]*$`)

// MayHold is false only if no key and no value of the object holds the text.
func (o Object) MayHold(text string) bool {
	return bytes.Contains(o.YAML, []byte(text)) || !printedAsIs.MatchString(text)
}

// Metadata returns a fresh copy of the object's metadata.
func (o Object) Metadata() Map {
	var block []byte
	for line := range bytes.Lines(o.YAML) {
		isTopLevel := line[0] != ' ' && line[0] != '\n'
		switch {
		case block == nil && !bytes.HasPrefix(line, []byte("metadata:")):
		case block != nil && isTopLevel:
			return GetMap(Object{ID: o.ID, YAML: block}.Fields(), "metadata")
		default:
			block = append(block, line...)
		}
	}
	if block == nil {
		return nil
	}
	return GetMap(Object{ID: o.ID, YAML: block}.Fields(), "metadata")
}

// head returns the object with only its metadata, or with no fields if that cannot hold the key.
func (o Object) head(key string) Draft {
	if !o.MayHold(key) {
		return Draft{}
	}
	return Draft{Fields: Map{"metadata": o.Metadata()}}
}

// Annotation returns one annotation, or "".
func (o Object) Annotation(key string) string { return o.head(key).Annotation(key) }

// Hook returns the object's hook events, or none if it is not a hook.
func (o Object) Hook() Hook { return HookOf(o.head(HookAnnotation)) }

// FluxSetting returns a setting of kustomize-controller, such as prune, or "".
func (o Object) FluxSetting(name string) string {
	// The Flux Operator has annotations of its own, and only these two.
	if _, isResourceSet := ResourceSetOf(o.Owner); isResourceSet && (name == "prune" || name == "force") {
		return o.Annotation(OperatorPrefix + name)
	} else if isResourceSet {
		return ""
	}
	return o.head(FluxPrefix + name).FluxSetting(name)
}

// HelmRelease returns the HelmRelease that the object's labels name. ok is false if they name none.
func (o Object) HelmRelease() (id ID, ok bool) {
	labels := GetMap(o.head(ReleaseNameLabel).Fields, "metadata", "labels")
	id = ID{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	id.Namespace = GetString(labels, ReleaseNamespaceLabel)
	id.Name = GetString(labels, ReleaseNameLabel)
	return id, id.Name != ""
}

// Text is a string of an object: the value of a field, or its name.
type Text struct {
	Value string
	// Key is the name of the field that has this value. It is "" for an item of a list, and for a name.
	Key string
}

// TextsWith returns the keys and the string values of the object that hold part, in no order.
func (o Object) TextsWith(part string) []Text {
	if !o.MayHold(part) {
		return nil
	}
	var texts []Text
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case Map:
			for name, child := range value {
				visit("", name)
				visit(name, child)
			}
		case []any:
			for _, item := range value {
				visit("", item)
			}
		case string:
			if strings.Contains(value, part) {
				texts = append(texts, Text{Value: value, Key: key})
			}
		}
	}
	visit("", o.Fields())
	return texts
}
