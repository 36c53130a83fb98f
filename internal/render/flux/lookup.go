package flux

import (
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

// decode is strict, since a field that is not understood would be ignored.
func (r *round) decode(object *appliedObject, into any) error {
	fields, err := r.open(object)
	if err != nil {
		return err
	}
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

// load finds an object and decodes it.
func (r *round) load(id manifest.ID, into any) error {
	object := r.find(id)
	if object == nil || object.hasPlaceholder() {
		return errMissing(id)
	}
	return r.decode(object, into)
}
