package flux

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// appliedObject is an object of the cluster, and the Kustomization that applies it. That is nil for one of --with-objects.
type appliedObject struct {
	manifest.Draft
	owner *Kustomization
}

func (o *appliedObject) equal(other *appliedObject) bool {
	if o == nil || other == nil {
		return o == other
	}
	return o == other || reflect.DeepEqual(o.Fields, other.Fields)
}

// clusterObjects indexes a cluster's objects by their own identity, and by that of each object that they make.
type clusterObjects struct {
	byID map[manifest.ID]*appliedObject
}

func newClusterObjects(outside []manifest.Draft) *clusterObjects {
	c := &clusterObjects{byID: map[manifest.ID]*appliedObject{}}
	for _, draft := range outside {
		c.add(draft, nil)
	}
	return c
}

// add keeps the first owner of an object. What the repository applies replaces what was exported from the cluster.
func (c *clusterObjects) add(draft manifest.Draft, owner *Kustomization) {
	object := &appliedObject{draft, owner}
	for _, id := range append(madeBy(draft), draft.ID()) {
		known := c.byID[id]
		isBetter := known != nil && id == draft.ID() && (known.owner == nil || known.ID() != id)
		if known == nil || isBetter {
			c.byID[id] = object
		}
	}
}

// madeBy returns the sources and Secrets that a controller makes from an object.
func madeBy(draft manifest.Draft) []manifest.ID {
	id := draft.ID()
	switch id.Kind {
	case "ExternalSecret", "SealedSecret", "OnePasswordItem":
		return []manifest.ID{{Kind: "Secret", Namespace: id.Namespace, Name: cmp.Or(manifest.GetString(draft.Fields, "spec", "target", "name"), id.Name)}}
	case artifactGeneratorKind:
		var made []manifest.ID
		for _, artifact := range manifest.GetMaps(draft.Fields, "spec", "artifacts") {
			made = append(made, sourceID(sourcev1.ExternalArtifactKind, id.Namespace, manifest.GetString(artifact, "name")))
		}
		return made
	}
	return nil
}

var errNoKey = errors.New("no available key decrypts it")

// open returns the fields of one of the Kustomization's objects, decrypted if they are sealed. k may be nil.
func (k *Kustomization) open(vault *secret.Vault, draft manifest.Draft) (manifest.Map, error) {
	if !secret.HasMetadata(draft.Fields) {
		return draft.Fields, nil
	}
	if vault.HasPlaceholders() {
		return nil, errNoKey
	}
	var err error
	if draft.Fields, err = vault.OpenObject(draft.Object()); errors.Is(err, secret.ErrNoDataKey) {
		return nil, fmt.Errorf("%w: %w", errNoKey, err)
	} else if err != nil || k == nil {
		return draft.Fields, err
	}
	// Flux decrypts first, and so also replaces the variables in what was encrypted.
	return k.variables.substituteIn(draft)
}
