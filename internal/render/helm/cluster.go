package helm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Cluster holds the objects that the cluster has beside the target.
type Cluster []manifest.Draft

// lookups records the calls of the lookup function.
type lookups struct {
	// missing names what was asked for and not found.
	missing []string
	// foundSecret is true once a Secret, or another encrypted object, was found.
	foundSecret bool
	isUsed      bool
}

// find answers lookup as an API server would. Without a name it gives a list, and without a namespace the list is of all.
func (l *lookups) find(j *job, apiVersion, kind, namespace, name string) (manifest.Map, error) {
	l.isUsed = true
	asked := manifest.IDOf(manifest.Map{"apiVersion": apiVersion, "kind": kind})
	isNamespaced := manifest.ScopesOf(j.cluster).Namespaced(asked)
	items := []any{}
	for _, draft := range j.cluster {
		id := draft.ID()
		inNamespace := !isNamespaced || namespace == cmp.Or(id.Namespace, j.namespace()) || namespace == "" && name == ""
		if id.Group != asked.Group || id.Kind != kind || !inNamespace || name != "" && name != id.Name {
			continue
		}
		fields, err := l.open(j.vault, draft)
		if err != nil || name != "" {
			return fields, err
		}
		items = append(items, fields)
	}
	if len(items) > 0 {
		return manifest.Map{"apiVersion": apiVersion, "kind": kind + "List", "metadata": manifest.Map{}, "items": items}, nil
	}
	l.missing = append(l.missing, strings.Join(slices.DeleteFunc([]string{kind, namespace, name}, func(part string) bool { return part == "" }), "/"))
	return manifest.Map{}, nil
}

// open returns a copy of an object as the API server holds it: decrypted, and with stringData folded into data.
func (l *lookups) open(vault *secret.Vault, draft manifest.Draft) (fields manifest.Map, err error) {
	object := draft.Object()
	if secret.IsSealed(object) {
		l.foundSecret = true
		if fields, err = vault.OpenObject(object); err != nil {
			return nil, err
		}
	} else {
		fields = object.Fields()
	}
	if !object.ID.IsCore("Secret") {
		return fields, nil
	}
	l.foundSecret = true
	data := map[string][]byte{}
	for key, value := range manifest.GetMap(fields, "data") {
		text, _ := value.(string)
		if data[key], err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil, fmt.Errorf("data.%s of %s (%s) is not base64", key, object.ID, object.Origin)
		}
	}
	for key, value := range manifest.GetMap(fields, "stringData") {
		data[key] = fmt.Append(nil, value)
	}
	delete(fields, "stringData")
	for key, value := range data {
		text := vault.Track(secret.Source{File: object.Origin, Key: "data." + key}, string(value))
		manifest.Put(fields, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
	}
	return fields, nil
}
