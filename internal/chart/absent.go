package chart

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/fault"
)

// absentFile is a file or directory of a chart that Git has and the checkout lacks, such as a logo in Git LFS.
type absentFile struct {
	name  string
	cause error
}

// isAlwaysUsed reports whether Helm itself reads what is at a path of a chart.
func isAlwaysUsed(name string) bool {
	steps := strings.Split(ownName(name), "/")
	return slices.Contains([]string{"templates", "crds", "charts", "values.schema.json"}, steps[0]) || slices.Contains(parsedByHelm, steps[0]) ||
		// Any of them may be named as a values file.
		len(steps) == 1 && path.Ext(name) == ".yaml"
}

var subchartFolders = regexp.MustCompile(`^(charts/[^/]+/)+`)

// ownName returns a path as the subchart that holds it knows it.
func ownName(name string) string { return subchartFolders.ReplaceAllString(name, "") }

// filesUse matches each use of .Files. Where a literal follows, it captures the text before any wildcard.
var filesUse = regexp.MustCompile(`[."]Files\b(?:\.\w+\s+"([^"*?\[{\\]*))?`)

// CheckAbsentFiles fails if a template may read a file that the checkout lacks. values count too, since tpl runs them.
func (c *Chart) CheckAbsentFiles(values []byte) error {
	absent := c.allAbsent()
	if len(absent) == 0 {
		return nil
	}
	for _, text := range append(c.Sources(), values) {
		for _, use := range filesUse.FindAllSubmatch(text, -1) {
			prefix := string(use[1])
			for _, file := range absent {
				if name := ownName(file.name); strings.HasPrefix(name, prefix) || strings.HasPrefix(prefix, name+"/") {
					return fault.Errorf("a template may read %s through .Files, but %w", file.name, file.cause)
				}
			}
		}
	}
	return nil
}

func (c *Chart) allAbsent() []absentFile {
	absent := slices.Clone(c.absent)
	for _, dependency := range slices.Concat(c.fetched, c.fresh) {
		absent = append(absent, dependency.allAbsent()...)
	}
	return absent
}
