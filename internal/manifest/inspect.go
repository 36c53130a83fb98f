package manifest

import (
	"bytes"
	"strings"
)

// The functions of this file answer from an object's fields. They spare most objects from being parsed whole.

// MayHold is false only if no key and no value of the object holds the text.
func (o Object) MayHold(text string) bool {
	mayBeFoldedOrEscaped := func(c rune) bool { return !isLetter(c) && !strings.ContainsRune(digits+"_./${}-", c) }
	return bytes.Contains(o.YAML, []byte(text)) || strings.ContainsFunc(text, mayBeFoldedOrEscaped)
}

// entryIn returns the lines of a printed mapping that hold one of its keys, or nil. The key must need no quotes.
func entryIn(mapping []byte, indent int, key string) []byte {
	const margin = "\n    "
	start := []byte(margin[:1+indent] + key + ":")
	at := 0
	if !bytes.HasPrefix(mapping, start[1:]) {
		at = bytes.Index(mapping, start) + 1
		if at == 0 {
			return nil
		}
	}
	entry := mapping[at:]
	size := len(firstLine(entry))
	return entry[:size+blockSize(entry[size:], indent)]
}

// Metadata returns a fresh copy of the object's metadata.
func (o Object) Metadata() Map {
	entry := entryIn(o.YAML, 0, "metadata")
	if entry == nil {
		return nil
	}
	return GetMap(Object{ID: o.ID, YAML: entry}.Fields(), "metadata")
}

// head returns the object with only some of its labels and annotations.
func (o Object) head(keys ...string) Draft {
	metadata := entryIn(o.YAML, 0, "metadata")
	var head Draft
	for _, key := range keys {
		if !bytes.Contains(metadata, []byte(key)) {
			continue
		}
		for _, field := range []string{"annotations", "labels"} {
			if entry := entryIn(entryIn(metadata, indentStep, field), 2*indentStep, key); entry != nil {
				if head.Fields == nil {
					head.Fields = Map{}
				}
				Put(head.Fields, Object{ID: o.ID, YAML: entry}.Fields()[key], "metadata", field, key)
			}
		}
	}
	return head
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
	labels := GetMap(o.head(ReleaseNameLabel, ReleaseNamespaceLabel).Fields, "metadata", "labels")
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

// APIVersion spares most objects from being parsed, since that field is printed first.
func (o Object) APIVersion() string {
	first, _, _ := bytes.Cut(o.YAML, []byte("\n"))
	if version, isFirst := bytes.CutPrefix(first, []byte("apiVersion: ")); isFirst {
		return string(version)
	}
	return GetString(o.Fields(), "apiVersion")
}

// Head returns the group, the names and the scope of a CRD.
func (o Object) Head() Draft {
	fields := Map{"apiVersion": o.APIVersion(), "kind": o.ID.Kind}
	spec := o.YAML
	// The versions are nearly all of a CRD, and are printed after those fields.
	if end := bytes.Index(spec, []byte("\n  versions:\n")); end >= 0 {
		spec = spec[:end+1]
	}
	spec = entryIn(spec, 0, "spec")
	for _, key := range []string{"group", "names", "scope"} {
		if entry := entryIn(spec, indentStep, key); entry != nil {
			Put(fields, Object{ID: o.ID, YAML: entry}.Fields()[key], "spec", key)
		}
	}
	return Draft{Fields: fields}
}

// Heads returns the Head of each CRD of the set.
func (s Set) Heads() []Draft {
	var heads []Draft
	for _, crd := range s.CRDs() {
		heads = append(heads, crd.Head())
	}
	return heads
}

// HasHelmRelease reports whether the object's labels name a HelmRelease.
func (o Object) HasHelmRelease() bool {
	labels := entryIn(entryIn(o.YAML, 0, "metadata"), indentStep, "labels")
	entry := entryIn(labels, 2*indentStep, ReleaseNameLabel)
	if _, name, _ := bytes.Cut(entry, []byte(": ")); entry == nil || isPlainString(string(bytes.TrimSpace(name))) {
		return entry != nil
	}
	_, hasRelease := o.HelmRelease()
	return hasRelease
}
