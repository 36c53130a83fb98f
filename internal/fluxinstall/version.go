package fluxinstall

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Release is a release of Flux at which some behavior changes.
type Release struct{ minor, patch uint64 }

// The releases that differ in what they do with a repository.
var (
	Flux28  = Release{8, 0}
	Flux286 = Release{8, 6}
	Flux29  = Release{9, 0}
	Flux210 = Release{10, 0}
)

// Version is the version of Flux that a cluster runs. The zero value is a version that is not known.
type Version struct {
	// Stated is the version or the range, as it is written.
	Stated  string
	release Release
}

// The newest release that a range is tried with. A range cannot be asked for its end.
const (
	lastMinor = 30
	lastPatch = 30
)

// ParseVersion reads a version of Flux 2, or a range. A range stands for its newest release, which is what the Flux
// Operator installs. Any other text gives a version that is not known.
func ParseVersion(stated string) Version {
	if exact, err := semver.StrictNewVersion(strings.TrimPrefix(stated, "v")); err == nil && exact.Major() == 2 {
		return Version{stated, Release{exact.Minor(), exact.Patch()}}
	}
	constraint, err := semver.NewConstraint(stated)
	if err != nil || stated == "" {
		return Version{}
	}
	for minor := lastMinor; minor >= 0; minor-- {
		for patch := lastPatch; patch >= 0; patch-- {
			if constraint.Check(semver.New(2, uint64(minor), uint64(patch), "", "")) {
				return Version{stated, Release{uint64(minor), uint64(patch)}}
			}
		}
	}
	return Version{}
}

// IsKnown reports whether anything states the version.
func (v Version) IsKnown() bool { return v.Stated != "" }

// IsBefore reports whether the version is known to be older than a release.
func (v Version) IsBefore(r Release) bool {
	return v.IsKnown() && (v.release.minor < r.minor || v.release.minor == r.minor && v.release.patch < r.patch)
}

// IsAtLeast reports whether the version is known to be a release, or a later one.
func (v Version) IsAtLeast(r Release) bool { return v.IsKnown() && !v.IsBefore(r) }

// String returns the release as its major and minor version.
func (r Release) String() string { return fmt.Sprintf("2.%d", r.minor) }

// IsVersionOrRange reports whether a text has the form of a version or a range, of Flux 2 or not.
func IsVersionOrRange(text string) bool {
	_, err := semver.NewConstraint(text)
	return err == nil
}
