package chart

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"gitops-build/internal/fault"
)

// Satisfies reports whether version is the one asked for, or is in its range.
func Satisfies(version, asked string) bool {
	if version == asked {
		return true
	}
	v, err := semver.NewVersion(version)
	if err != nil {
		return false
	}
	// A range overlooks build metadata, but another build is not the one that was asked for.
	if _, build, ok := strings.Cut(asked, "+"); ok && IsExact(asked) && build != v.Metadata() {
		return false
	}
	constraint, err := semver.NewConstraint(asked)
	return err == nil && constraint.Check(v)
}

// IsExact reports whether asked is one version, not a range.
func IsExact(asked string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(asked, "v"))
	return err == nil
}

// ErrNoVersion is the kind of the error for a repository that has no version which fits.
var ErrNoVersion = errors.New("no such version")

// Choose picks as Helm does: the very text asked for, else the highest version
// in its range.
func Choose(versions []string, asked string) (string, error) {
	if slices.Contains(versions, asked) {
		return asked, nil
	}
	if _, err := semver.NewConstraint(asked); err != nil {
		return "", fault.Errorf("%q is neither a version nor a range", asked).
			OfKind(ErrNoVersion).WithFix("write it as 1.2.3 or as a range such as ^1.2")
	}
	var known []*semver.Version
	for _, text := range versions {
		if v, err := semver.NewVersion(text); err == nil {
			known = append(known, v)
		}
	}
	slices.SortStableFunc(known, func(a, b *semver.Version) int { return b.Compare(a) })
	var newest []string
	for _, v := range known {
		if Satisfies(v.Original(), asked) {
			return v.Original(), nil
		}
		if len(newest) < 5 {
			newest = append(newest, v.Original())
		}
	}
	if len(newest) == 0 {
		return "", fault.Errorf("no version fits %q, since there are none", asked).
			OfKind(ErrNoVersion).WithFix("check the chart's name")
	}
	return "", fault.Errorf("no version fits %q", asked).OfKind(ErrNoVersion).
		WithFix("ask for one that exists; the newest are %s", strings.Join(newest, ", "))
}

// MatchingTags returns the tags that are whole versions, and match a regular expression. A tag such as 8675309 would
// pass for a version, and win every range.
func MatchingTags(tags []string, filter string) ([]string, error) {
	pattern, err := regexp.Compile(filter)
	if err != nil {
		return nil, fault.Errorf("semverFilter is not a regular expression: %w", err).OfKind(ErrNoVersion).
			WithFix("correct it")
	}
	return slices.DeleteFunc(tags, func(tag string) bool {
		return !IsExact(strings.ReplaceAll(tag, "_", "+")) || !pattern.MatchString(tag)
	}), nil
}
