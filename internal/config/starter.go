package config

import (
	"fmt"
	"path"
	"strings"

	"gitops-build/internal/manifest"
)

const starterHead = `version: 1
# defaults:
#   kubeVersion: 1.34.0                   # your cluster's
#   manifests: rendered/{name}            # for verify
#   to: oci://ghcr.io/OWNER/config/{name} # for push
targets:
`

// literal keeps a folder's name from being read as a pattern.
var literal = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// Starter returns a config file with one target for each of these slash-separated paths.
func Starter(paths []string) []byte {
	count := map[string]int{}
	for _, p := range paths {
		count[path.Base(p)]++
	}
	text := []byte(starterHead)
	for _, p := range paths {
		entry := manifest.Map{"path": literal.Replace(p)}
		if count[path.Base(p)] > 1 || hasWildcard(p) {
			entry["name"] = strings.ReplaceAll(p, "/", "-")
		}
		lines := strings.ReplaceAll(strings.TrimSpace(string(manifest.Print(entry))), "\n", "\n    ")
		text = fmt.Appendf(text, "  - %s\n", lines)
	}
	return text
}
