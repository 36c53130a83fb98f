package chart

import (
	"path"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"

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

var (
	// filesUse matches each use of .Files. It captures a variable that follows, or a literal up to its first wildcard or verb.
	filesUse = regexp.MustCompile(`[."]Files\b(?:\.\w+\s+(?:(\$\w+)[\s)|}]|(?:\(printf\s+)?"([^"*?\[{\\%]*)))?`)
	// globLoop captures the variable that takes each name of a glob.
	globLoop = regexp.MustCompile(`range\s+(\$\w+)\s*,\s*\$\w+\s*:=\s*\(?\s*\$?\.Files\.Glob\s+"`)
)

// readPrefixes returns how the name of each file that a template may read starts. "" stands for any file.
func readPrefixes(template []byte) []string {
	isGlobbed := map[string]bool{}
	for _, loop := range globLoop.FindAllSubmatch(template, -1) {
		isGlobbed[string(loop[1])] = true
	}
	var prefixes []string
	for _, use := range filesUse.FindAllSubmatch(template, -1) {
		// The loop's own glob covers what its variable names.
		if !isGlobbed[string(use[1])] {
			prefixes = append(prefixes, string(use[2]))
		}
	}
	return prefixes
}

// CheckAbsentFiles fails if a template may read a file that the checkout lacks. Since tpl runs any
// text as a template, the values count too, and so does each file that may be read.
func (c *Chart) CheckAbsentFiles(values []byte) error {
	absent := c.allAbsent()
	if len(absent) == 0 {
		return nil
	}
	templates, unread := append(c.Sources(), values), c.allFiles()
	for i := 0; i < len(templates); i++ {
		for _, prefix := range readPrefixes(templates[i]) {
			for _, file := range absent {
				if name := ownName(file.name); strings.HasPrefix(name, prefix) || strings.HasPrefix(prefix, name+"/") {
					return fault.Errorf("a template may read %s through .Files, but %w", file.name, file.cause)
				}
			}
			unread = slices.DeleteFunc(unread, func(file *helmchart.File) bool {
				isRead := strings.HasPrefix(ownName(file.Name), prefix)
				if isRead {
					templates = append(templates, file.Data)
				}
				return isRead
			})
		}
	}
	return nil
}

func (c *Chart) allFiles() []*helmchart.File {
	files := slices.Clone(c.loaded.Raw)
	for _, dependency := range slices.Concat(c.fetched, c.fresh) {
		files = append(files, dependency.allFiles()...)
	}
	return files
}

func (c *Chart) allAbsent() []absentFile {
	absent := slices.Clone(c.absent)
	for _, dependency := range slices.Concat(c.fetched, c.fresh) {
		absent = append(absent, dependency.allAbsent()...)
	}
	return absent
}
