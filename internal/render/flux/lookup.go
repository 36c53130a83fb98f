package flux

import (
	"cmp"
	"encoding/json"
	"errors"

	strictjson "sigs.k8s.io/json"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// errUnavailable is the kind of the errors for what only a cluster has.
var errUnavailable = errors.New("not available")

func errMissing(id manifest.ID) error {
	return fault.Errorf("%s is not among the target's objects", nameOf(id)).OfKind(errUnavailable).
		WithFix("add it to the target, or name the path that holds it with --with-objects")
}

func nameOf(id manifest.ID) string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// find returns an object that a HelmRelease refers to, or nil.
func (r *round) find(id manifest.ID) *appliedObject { return r.everything().find(id) }

// open returns an object's fields, decrypted if they are sealed. Without a key, they may hold placeholders.
func (r *round) open(object *appliedObject) (manifest.Map, error) {
	if !secret.HasMetadata(object.Fields) {
		return object.Fields, nil
	}
	fields, err := object.owner.decrypt(r.Helm.Vault, object.Draft)
	if err != nil || r.isCluster() {
		return fields, err
	}
	// A plain target has no postBuild, and takes the user's variables.
	return r.Variables.substituteIn(manifest.Draft{Fields: fields, Origin: object.Origin, Line: object.Line})
}

// decodeStrictly reads the fields of an object. One that is not understood is an error, since it would be ignored.
func decodeStrictly(fields manifest.Map, object manifest.Draft, into any) error {
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(data, into)
	if err = errors.Join(append(unknown, err)...); err != nil {
		return fault.Errorf("%s does not fit Flux's current API: %w", nameOf(object.ID()), err).
			At(object.Origin, object.Line).WithFix("correct the field, or move the object to the current apiVersion")
	}
	return nil
}

// decodeSpec decodes some fields of an object's spec. A placeholder in another one may not fit its type.
func (r *round) decodeSpec(object *appliedObject, into any, names ...string) error {
	fields, err := r.open(object)
	if err != nil {
		return err
	}
	return decodeFields(manifest.GetMap(fields, "spec"), into, names)
}

func decodeFields(all manifest.Map, into any, names []string) error {
	chosen := manifest.Map{}
	for _, name := range names {
		chosen[name] = all[name]
	}
	data, err := json.Marshal(chosen)
	if err = cmp.Or(err, json.Unmarshal(data, into)); err != nil {
		return fault.Errorf("it does not fit Flux's API: %w", err).
			WithFix("correct the field; a number or Boolean that is meant as text needs quotes")
	}
	return nil
}

// load finds an object and decodes it.
func (r *round) load(id manifest.ID, into any) error {
	object := r.find(id)
	if object == nil || object.hasPlaceholder() {
		return errMissing(id)
	}
	fields, err := r.open(object)
	if err != nil {
		return err
	}
	return decodeStrictly(fields, object.Draft, into)
}
