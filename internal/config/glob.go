package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/fault"
)

// match is a path that a glob stands for. Its name has the parts with a wildcard, and its stem only the text in place of those.
type match struct{ name, stem, path string }

// expand returns a glob's matches. Hidden folders never match, and files
// only if the pattern ends in an extension.
func expand(glob, dir string) ([]match, error) {
	start, pattern := dir, filepath.ToSlash(filepath.Clean(glob))
	if filepath.IsAbs(glob) {
		start = string(filepath.Separator)
	}
	if strings.Contains(pattern, "**") {
		return nil, fault.Errorf("** is not a wildcard here").WithFix("use one * for each level, with one entry for each depth")
	}
	found := []match{{path: start}}
	for part := range strings.SplitSeq(pattern, "/") {
		var next []match
		for _, m := range found {
			if !hasWildcard(part) {
				next = append(next, match{m.name, m.stem, filepath.Join(m.path, part)})
				continue
			}
			children, _ := os.ReadDir(m.path) // What is no folder matches nothing.
			for _, child := range children {
				ok, err := filepath.Match(part, child.Name())
				if err != nil {
					return nil, fault.Errorf("%q is not a valid pattern", glob).WithFix("close its brackets")
				}
				if ok && !strings.HasPrefix(child.Name(), ".") {
					stem := strings.TrimSuffix(strings.TrimPrefix(child.Name(), part[:strings.IndexAny(part, "*?[")]), part[strings.LastIndexAny(part, "*?]")+1:])
					next = append(next, match{joinNames(m.name, child.Name()), joinNames(m.stem, stem), filepath.Join(m.path, child.Name())})
				}
			}
		}
		found = next
	}
	return slices.DeleteFunc(found, func(m match) bool {
		info, err := os.Stat(m.path)
		return err != nil || !info.IsDir() && filepath.Ext(pattern) == ""
	}), nil
}

func hasWildcard(path string) bool { return strings.ContainsAny(path, "*?[") }

func joinNames(a, b string) string { return strings.Trim(a+"-"+b, "-") }

// expand returns the targets that an entry stands for, without their options. Unless isLenient, a glob must match something.
func (e *entry) expand(dir string, isLenient bool) ([]Target, error) {
	paths, files := []match{{name: nameOf(e.Path, dir), path: e.Path}}, []match{{}}
	var err error
	if hasWildcard(e.Path) {
		if paths, err = expand(e.Path, dir); err == nil && len(paths) == 0 && !isLenient {
			err = fault.Errorf("%s matches no folder", e.Path).WithFix("correct the path, or remove the entry")
		}
	}
	if e.ForEachValues != "" && err == nil {
		if files, err = expand(e.ForEachValues, dir); err == nil && (len(files) == 0 && !isLenient || !hasWildcard(e.ForEachValues)) {
			err = fault.Errorf("forEachValues: %s is not a glob that matches a file", e.ForEachValues).WithFix("write it as ci/*.yaml, with its extension")
		}
	}
	var targets []Target
	for _, m := range paths {
		for _, file := range files {
			name := joinNames(m.name, file.stem)
			if file.path == "" {
				name = m.name
			} else if !hasWildcard(e.Path) {
				name = cmp.Or(file.stem, m.name)
			}
			name = strings.NewReplacer("{name}", name, "{values}", file.stem).Replace(cmp.Or(e.Name, "{name}"))
			targets = append(targets, Target{Name: name, Label: name, Path: m.path, Line: e.line, ownValues: file})
		}
	}
	return targets, err
}
