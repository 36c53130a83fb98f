package cluster

import (
	"cmp"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// MadeSecret is a Secret that an operator makes, or adds keys to, for one of its resources.
type MadeSecret struct {
	ID manifest.ID
	// Keys is nil if they are not known.
	Keys []string
	// IsMerged is true if the operator only writes to a Secret that something else must create.
	IsMerged bool
}

// secretOperators reads, for each kind, what its spec says of the Secret. An empty name is that of the resource.
var secretOperators = map[manifest.ID]func(spec manifest.Map) MadeSecret{
	{Group: "cert-manager.io", Kind: "Certificate"}:              certificateSecret,
	{Group: "external-secrets.io", Kind: "ExternalSecret"}:       externalSecret,
	{Group: "bitnami.com", Kind: "SealedSecret"}:                 sealedSecret,
	{Group: "onepassword.com", Kind: "OnePasswordItem"}:          func(manifest.Map) MadeSecret { return MadeSecret{} },
	{Group: "secrets.hashicorp.com", Kind: "VaultStaticSecret"}:  vaultSecret,
	{Group: "secrets.hashicorp.com", Kind: "VaultDynamicSecret"}: vaultSecret,
}

// IsForSecret reports whether an object is a resource for which a common operator makes one Secret, and nothing else.
func IsForSecret(id manifest.ID) bool { return secretOperators[id.GroupKind()] != nil }

// SecretMadeFor describes the Secret of a resource that IsForSecret.
func SecretMadeFor(resource manifest.Map) MadeSecret {
	id := manifest.IDOf(resource)
	made := secretOperators[id.GroupKind()](manifest.GetMap(resource, "spec"))
	made.ID = manifest.ID{Kind: "Secret", Namespace: id.Namespace, Name: cmp.Or(made.ID.Name, id.Name)}
	return made
}

func certificateSecret(spec manifest.Map) MadeSecret {
	made := MadeSecret{ID: manifest.ID{Name: manifest.GetString(spec, "secretName")}}
	if spec["keystores"] == nil && spec["additionalOutputFormats"] == nil {
		made.Keys = []string{"tls.crt", "tls.key", "ca.crt"}
	}
	return made
}

func externalSecret(spec manifest.Map) MadeSecret {
	target := manifest.GetMap(spec, "target")
	made := MadeSecret{ID: manifest.ID{Name: manifest.GetString(target, "name")}}
	made.IsMerged = target["creationPolicy"] == "Merge" || target["creationPolicy"] == "None"
	template := manifest.GetMap(target, "template")
	templated := manifest.Keys(manifest.GetMap(template, "data"))
	// A template's keys replace those that are fetched, unless it asks to merge them.
	keepsFetched := len(templated) == 0 || template["mergePolicy"] == "Merge"
	isComputed := slices.ContainsFunc(templated, func(key string) bool { return strings.Contains(key, "{{") })
	if template["templateFrom"] != nil || isComputed || keepsFetched && spec["dataFrom"] != nil {
		return made
	}
	made.Keys = templated
	for _, fetched := range manifest.GetMaps(spec, "data") {
		if keepsFetched {
			made.Keys = append(made.Keys, manifest.GetString(fetched, "secretKey"))
		}
	}
	return made
}

func sealedSecret(spec manifest.Map) MadeSecret {
	encrypted := manifest.Keys(manifest.GetMap(spec, "encryptedData"))
	return MadeSecret{Keys: slices.Concat(encrypted, manifest.Keys(manifest.GetMap(spec, "template", "data")))}
}

func vaultSecret(spec manifest.Map) MadeSecret {
	destination := manifest.GetMap(spec, "destination")
	name := manifest.GetString(destination, "name")
	return MadeSecret{ID: manifest.ID{Name: name}, IsMerged: destination["create"] != true}
}
