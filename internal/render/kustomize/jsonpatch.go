package kustomize

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// maxCopySize is the largest request that the API server takes. It limits what one JSON patch or replacement may copy,
// since a field that is copied into itself doubles each time. maxPatchedSize limits what many patches may add up to.
const (
	maxCopySize    = 3 << 20
	maxPatchedSize = 4 * maxCopySize
)

func init() { jsonpatch.AccumulatedCopySizeLimit = maxCopySize }

// applyOperations applies a JSON patch with the library that kustomize uses.
func (e *evaluator) applyOperations(objects *set, o *object, p *kustomization.Patch) error {
	if !p.IsLegacy {
		o.StorePreviousId()
	}
	operations := p.Operations
	if len(p.LaterOperations) > 0 {
		e.reportMisapplied(p.At, o, "join the documents into one list", "kustomize applies only the first YAML document of %s to %s", p.Name, o)
		if !e.AsKustomize {
			operations = slices.Concat(operations, p.LaterOperations)
		}
	}
	for _, operation := range operations {
		// An operation without a path is the library's to refuse, and only some have a from.
		path, _ := operation.Path()
		from, _ := operation.From()
		o.Open(path, from)
	}
	e.keepDates(o.Tree, true)
	kept := history(o.Root)
	before, err := o.Fields()
	if err != nil {
		return err
	}
	document, err := json.Marshal(before)
	if err != nil {
		return errAbout(p.At, o, err)
	}
	patched, err := operations.Apply(document)
	_, copiesTooMuch := errors.AsType[*jsonpatch.AccumulatedCopySizeError](err)
	if copiesTooMuch || len(patched) > max(maxPatchedSize, len(document)) {
		return p.At.Errorf("%s makes %s (%s) grow past the limit of 3 MiB", p.Name, o, o.at()).
			WithFix("check that no operation copies a field into itself")
	}
	if err != nil {
		return p.At.Errorf("%s cannot be applied to %s (%s): %s", p.Name, o, o.at(), tidy(err)).WithFix("correct the path in the JSON patch")
	}
	e.reportMissingPaths(o, p, operations, before, document)
	if err := e.takeJSON(o, p, patched); err != nil {
		return errAbout(p.At, o, err)
	}
	annotations := o.GetAnnotations()
	for key, value := range kept {
		annotations[key] = value
	}
	if err := o.SetAnnotations(annotations); err != nil {
		return errAbout(p.At, o, err)
	}
	objects.reindex(o)
	return nil
}

// takeJSON gives an object its patched content. Kustomize reads every number of it as a float.
func (e *evaluator) takeJSON(o *object, p *kustomization.Patch, patched []byte) error {
	var rounded kyaml.RNode
	exact, err := manifest.DecodeMap(patched)
	if err != nil || rounded.UnmarshalJSON(patched) != nil {
		return fault.Errorf("after %s it is no longer an object", p.Name).WithFix("correct the JSON patch")
	}
	o.setRoot(rounded.YNode())
	got, err := o.Fields()
	if err != nil || reflect.DeepEqual(got, exact) {
		return err
	}
	e.reportMisapplied(p.At, o, "write this change as a strategic merge patch, or quote the large number", "kustomize changes a value of %s that %s does not name, as it rounds large integers", o, p.Name)
	if !e.AsKustomize {
		o.setRoot(manifest.NodeOf(exact))
	}
	return nil
}

// reportMissingPaths finds a replace of a key that is not there. RFC 6902 makes
// that an error, and kustomize adds the key, which hides a misspelling.
func (e *evaluator) reportMissingPaths(o *object, p *kustomization.Patch, operations jsonpatch.Patch, before manifest.Map, document []byte) {
	for i, operation := range operations {
		path, _ := operation.Path() // The patch has been applied, so each operation has one.
		if operation.Kind() != "replace" || hasPointer(before, path) || addedBy(operations[:i], document, path) {
			continue
		}
		e.report(p.At.Findingf(finding.PatchPathMissing,
			"%s replaces %s, which %s does not have, so the field is added", p.Name, path, o).
			About(o.ID()).Because(p.At.String() + path).WithFix("check the spelling, or use op: add"))
	}
}

func addedBy(earlier jsonpatch.Patch, document []byte, pointer string) bool {
	if len(earlier) == 0 {
		return false
	}
	patched, err := earlier.Apply(document)
	var value any
	return err == nil && json.Unmarshal(patched, &value) == nil && hasPointer(value, pointer)
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// hasPointer reports false if a JSON pointer leads to a key that a mapping lacks.
func hasPointer(value any, pointer string) bool {
	for _, token := range strings.Split(pointer, "/")[1:] {
		switch parent := value.(type) {
		case manifest.Map:
			var found bool
			if value, found = parent[unescapePointer.Replace(token)]; !found {
				return false
			}
		case []any:
			i, err := strconv.Atoi(token)
			if i < 0 {
				i += len(parent)
			}
			if err != nil || i < 0 || i >= len(parent) {
				return false
			}
			value = parent[i]
		default:
			return false
		}
	}
	return true
}
