package manifestdir

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"gitops-build/internal/manifest"
)

var notPortable = regexp.MustCompile(`[^a-z0-9._-]`)

const maxNameLength = 200

// fileNames returns namespace_kind_name.yaml for each object, in a form that
// every file system keeps apart.
func fileNames(set manifest.Set) []string {
	names, count := make([]string, len(set)), map[string]int{}
	for i, object := range set {
		names[i] = baseName(object.ID)
		count[names[i]]++
	}
	for i, object := range set {
		if count[names[i]] > 1 {
			names[i] += fmt.Sprintf("_%.4x", sha256.Sum256([]byte(object.ID.Group+"/"+object.ID.String()+object.Owner)))
		}
		names[i] += ".yaml"
	}
	return names
}

// FileName returns the name of an object's file, unless another object would have the same.
func FileName(id manifest.ID) string { return baseName(id) + ".yaml" }

func baseName(id manifest.ID) string {
	name := notPortable.ReplaceAllString(strings.ToLower(id.Namespace+"_"+id.Kind+"_"+id.Name), "-")
	name = strings.TrimLeft(name, "._")
	return name[:min(len(name), maxNameLength)]
}
