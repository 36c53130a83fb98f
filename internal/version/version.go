// Package version names this program and the libraries that decide its output.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker for a release's archives.
var release string

// Program returns the version of gitops-build. A build from source has none
// but "dev", so that how it was built does not show in an artifact's digest.
func Program() string {
	if release == "" {
		return "dev"
	}
	return strings.TrimPrefix(release, "v")
}

// Module returns the version of a module that is linked, or "".
func Module(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == path {
				return module.Version
			}
		}
	}
	return ""
}
