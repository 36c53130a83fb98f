package stages

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// ReleaseHash changes when the objects do. It leaves out all that is secret or derived from a secret, and what differs in a second render.
func ReleaseHash(set, secondRender manifest.Set, mask secret.Mask) string {
	hash, twins := sha256.New(), secondRender.ByID()
	for _, object := range set {
		twin, hasTwin := twins[object.ID]
		switch {
		case object.ID.IsCRD() && !mask.IsDerived(string(object.YAML)):
			hash.Write(object.YAML)
		case secondRender == nil || bytes.Equal(twin.YAML, object.YAML):
			fmt.Fprintln(hash, publicFields(object, mask))
		case hasTwin:
			isStable := map[string]bool{}
			for _, field := range publicFields(twin, mask) {
				isStable[field] = true
			}
			fmt.Fprintln(hash, slices.DeleteFunc(publicFields(object, mask), func(field string) bool { return !isStable[field] }))
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func publicFields(object manifest.Object, mask secret.Mask) []string {
	var fields []string
	manifest.Walk(object.Fields(), func(path manifest.Path, scalar any) {
		top, text := path[0].Key, fmt.Sprint(scalar)
		isSecretData := object.ID.IsCore("Secret") && (top == "data" || top == "stringData") || top == "sops" || secret.IsCiphertext(text)
		isChecksum := strings.Contains(path.Shape(), "annotations.") && manifest.IsChecksumKey(path.Last())
		if !isSecretData && !isChecksum && !mask.IsDerived(text) && !mask.IsDerived(path.String()) {
			fields = append(fields, fmt.Sprintf("%s=%#v", path, scalar))
		}
	})
	return fields
}

// Stamp makes each upgrade hook run again when the hash changes. Flux recreates an object only for a change that cannot be made in place.
func Stamp(set manifest.Set, hash string) manifest.Set {
	stamped := slices.Clone(set)
	for i, object := range set {
		if !Runs(object.ID) || !object.Hook().On("upgrade") {
			continue
		}
		draft := manifest.Draft{Fields: object.Fields()}
		if containers := manifest.GetMaps(draft.Fields, "spec", "containers"); len(containers) > 0 {
			containers[0]["env"] = append(manifest.GetList(containers[0], "env"), manifest.Map{"name": "GITOPS_BUILD_RELEASE", "value": hash})
		} else {
			manifest.Put(draft.Fields, hash, "spec", "template", "metadata", "annotations", "gitops-build/release")
		}
		stamped[i] = object.With(draft.Fields)
	}
	return stamped
}
