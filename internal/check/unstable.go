package check

import (
	"cmp"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

func init() { register("unstable", Objects, unstableOutput, finding.UnstableOutput) }

// unstableOutput reports each object that has unstable fields. A checksum joins the finding of its Secret.
func unstableOutput(p *Pass) error {
	if len(p.After.Unstable) == 0 {
		return nil
	}
	objects := p.After.Objects.ByID()
	fields, checksums := foldChecksums(objects, p.After.Unstable)
	for len(fields) > 0 {
		id := fields[0].ID
		count := 1
		for count < len(fields) && fields[count].ID == id {
			count++
		}
		f := unstableObject(fields[:count], checksums[id], p.After.Origin.Hints)
		// helm-controller keeps what a chart has generated, which only matters if the objects are committed too.
		object, exists := objects[id]
		if exists && p.After.IsInstalledByHelm(object) && !p.After.Settings.CommitsReleases {
			f.Severity = finding.Note
		}
		p.Report(f)
		fields = fields[count:]
	}
	return nil
}

// unstableObject returns the finding for the fields of one object. holders names the objects that have its checksum.
func unstableObject(fields []verify.SkippedField, holders []string, hints []cluster.Hint) finding.Finding {
	first := fields[0]
	var paths, values []string
	for _, field := range fields {
		paths = append(paths, cmp.Or(field.Path.String(), "whether it exists"))
		value := valueFor(hints, first.Origin, field.Path.Last())
		if value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	message := strings.Join(paths, ", ")
	if len(holders) > 0 {
		message += ", and so does its checksum in " + strings.Join(slices.Compact(holders), ", ")
	}
	fix := "give it fixed values"
	if len(values) > 0 {
		fix = "set " + strings.Join(values, ", ") + " in an encrypted values file"
	}
	name := first.ID.Name
	if first.OtherName != "" {
		name = first.StableName() + "*"
	}
	return finding.New(finding.UnstableOutput, "%s (%s) differs from one render to the next in %s",
		first.ID, first.Origin, message).About(first.ID).At(first.Origin, first.Line).
		WithFix("run gitops-build generate to record what a chart generates; or %s, or pass --allow unstable-output:%s",
			fix, first.ID.Kind+"/"+name)
}

// valueFor names the chart's value that decides a template's key, or returns "".
func valueFor(hints []cluster.Hint, template, key string) string {
	for _, hint := range hints {
		if hint.Template == template && hint.Key == key {
			return hint.Value
		}
	}
	return ""
}

// foldChecksums takes out each checksum annotation of an object that names an unstable Secret.
// It returns those objects by Secret.
func foldChecksums(
	objects map[manifest.ID]manifest.Object, fields []verify.SkippedField,
) (rest []verify.SkippedField, holders map[manifest.ID][]string) {
	holders = map[manifest.ID][]string{}
	for _, field := range fields {
		i := slices.IndexFunc(fields, func(data verify.SkippedField) bool {
			isNeighbour := data.ID != field.ID && data.ID.Namespace == field.ID.Namespace
			return isNeighbour && isSecretData(data) && isChecksum(field.Path) &&
				len(objects[field.ID].TextsWith(data.ID.Name)) > 0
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
	if !field.ID.IsCore("Secret") || len(field.Path) == 0 {
		return false
	}
	return field.Path[0].Key == "data" || field.Path[0].Key == "stringData"
}
