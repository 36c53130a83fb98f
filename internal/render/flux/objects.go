package flux

import (
	"encoding/json"
	"errors"

	strictjson "sigs.k8s.io/json"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// objects holds what a HelmRelease may refer to.
type objects struct {
	vault     *secret.Vault
	variables Variables
	cluster   *Cluster
	byID      map[manifest.ID]manifest.Draft
}

func (x Expander) newObjects(drafts []manifest.Draft) objects {
	o := objects{vault: x.Helm.Vault, variables: x.Variables, cluster: x.Cluster, byID: map[manifest.ID]manifest.Draft{}}
	for _, draft := range drafts {
		if _, ok := o.byID[draft.ID()]; !ok {
			o.byID[draft.ID()] = draft
		}
	}
	return o
}

// find also takes an object without a namespace, which Flux's targetNamespace would give it.
func (o objects) find(id manifest.ID) (manifest.Draft, bool) {
	draft, ok := o.byID[id]
	if !ok {
		id.Namespace = ""
		draft, ok = o.byID[id]
	}
	return draft, ok
}

// errNotAtHand is wrapped by the errors for what only a cluster has.
var errNotAtHand = errors.New("not available")

func errMissing(id manifest.ID) error {
	return fault.Errorf("%s is not among the target's objects", nameOf(id)).OfKind(errNotAtHand).
		WithFix("add it to the target, or name the path that holds it with --with-objects")
}

func nameOf(id manifest.ID) string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// open returns an object's fields, decrypted if they are sealed.
func (o objects) open(draft manifest.Draft) (manifest.Map, error) {
	if !secret.HasMetadata(draft.Fields) {
		return draft.Fields, nil
	}
	var err error
	if draft.Fields, err = o.vault.OpenObject(draft.Object()); err != nil {
		return nil, err
	}
	if o.cluster == nil {
		return o.variables.substituteIn(draft)
	}
	if owner := o.cluster.owner(draft); owner != nil {
		return owner.variables.substituteIn(draft)
	}
	return draft.Fields, nil
}

// hasPlaceholder reports whether an object of a cluster holds a variable that is not known.
func (o objects) hasPlaceholder(draft manifest.Draft) bool {
	if o.cluster == nil || o.cluster.owner(draft) == nil {
		return false
	}
	return o.cluster.owner(draft).placeholders().firstIn(draft.Fields) != ""
}

// decode is strict, since a field that is not understood would be ignored.
func (o objects) decode(draft manifest.Draft, into any) error {
	fields, err := o.open(draft)
	if err != nil {
		return err
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(data, into)
	if err = errors.Join(append(unknown, err)...); err != nil {
		return fault.Errorf("%s does not fit Flux's current API: %w", nameOf(draft.ID()), err).
			At(draft.Origin, draft.Line).WithFix("correct the field, or move the object to the current apiVersion")
	}
	return nil
}

// load finds an object and decodes it.
func (o objects) load(id manifest.ID, into any) error {
	draft, ok := o.find(id)
	if !ok || o.hasPlaceholder(draft) {
		return errMissing(id)
	}
	return o.decode(draft, into)
}
