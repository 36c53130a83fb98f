package check

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

// Unstable returns a finding for each object of the set that has unstable fields. A checksum
// joins the finding of its Secret. valueFor names the value that decides a template's key, or gives "".
func Unstable(set manifest.Set, fields []verify.SkippedField, valueFor func(origin, key string) string) []finding.Finding {
	fields, checksums := foldChecksums(set, fields)
	var findings []finding.Finding
	for len(fields) > 0 {
		first := fields[0]
		var paths, values []string
		for ; len(fields) > 0 && fields[0].ID == first.ID; fields = fields[1:] {
			paths = append(paths, cmp.Or(fields[0].Path.String(), "whether it exists"))
			if value := valueFor(first.Origin, fields[0].Path.Last()); value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		message := strings.Join(paths, ", ")
		if holders := checksums[first.ID]; len(holders) > 0 {
			message += ", and so does its checksum in " + strings.Join(slices.Compact(holders), ", ")
		}
		fix := "give it fixed values"
		if len(values) > 0 {
			fix = "set " + strings.Join(values, ", ") + " in an encrypted values file"
		}
		allow := first.ID.Kind + "/" + first.ID.Name
		if first.OtherName != "" {
			allow = first.ID.Kind + "/" + first.StableName() + "*"
		}
		findings = append(findings, finding.New(finding.UnstableOutput,
			"%s (%s) differs from one render to the next in %s", first.ID, first.Origin, message).About(first.ID).At(first.Origin, first.Line).
			WithFix("run gitops-build generate to record what a chart generates; or %s, or pass --allow unstable-output:%s", fix, allow))
	}
	return findings
}

// foldChecksums takes out each checksum annotation of an object that names an unstable Secret. It returns those objects by Secret.
func foldChecksums(set manifest.Set, fields []verify.SkippedField) (rest []verify.SkippedField, holders map[manifest.ID][]string) {
	objects, holders := set.ByID(), map[manifest.ID][]string{}
	for _, field := range fields {
		i := slices.IndexFunc(fields, func(other verify.SkippedField) bool {
			return isSecretData(other) && other.ID != field.ID && other.ID.Namespace == field.ID.Namespace &&
				isChecksum(field.Path) && bytes.Contains(objects[field.ID].YAML, []byte(other.ID.Name))
		})
		if i < 0 {
			rest = append(rest, field)
		} else {
			holders[fields[i].ID] = append(holders[fields[i].ID], field.ID.String())
		}
	}
	return rest, holders
}

func isChecksum(path manifest.Path) bool {
	return len(path) > 1 && path[len(path)-2].Key == "annotations" && manifest.IsChecksumKey(path.Last())
}

func isSecretData(field verify.SkippedField) bool {
	return field.ID.IsCore("Secret") && len(field.Path) > 0 && (field.Path[0].Key == "data" || field.Path[0].Key == "stringData")
}

// Rotated returns a warning for each Secret whose unstable data a push replaces.
func Rotated(fields []verify.SkippedField) []finding.Finding {
	var findings finding.List
	for _, field := range fields {
		if isSecretData(field) {
			findings.Add(finding.New(finding.SecretRotated,
				"this push rotates %s, and so will every later one; a database keeps the password that it started with", field.ID).
				About(field.ID).At(field.Origin, field.Line).WithFix("keep its values with gitops-build generate, or give the live Secret with --with-objects"))
		}
	}
	return findings
}
