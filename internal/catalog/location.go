package catalog

import (
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

// fields is what a location may use, under kubeconform's names.
type fields struct {
	Group, ResourceKind, ResourceAPIVersion               string
	KindSuffix, StrictSuffix, NormalizedKubernetesVersion string
}

// defaultLayout is what kubeconform adds to a location that names no file.
const defaultLayout = "/{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}" +
	"/{{.ResourceKind}}{{.KindSuffix}}.json"

// validType keeps the text of a manifest from leading to another path or host.
var validType = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*/[a-z0-9]+ [A-Za-z0-9-]+$`)

// Address returns the path or the URL at which a location would have the schema of a kind. It is "" for a kind that no
// CRD could define. kubeVersion may be "".
func Address(location, apiVersion, kind, kubeVersion string) (string, error) {
	if !validType.MatchString(apiVersion + " " + kind) {
		return "", nil
	}
	if !strings.HasSuffix(location, "json") && !strings.Contains(location, "{{") {
		location = strings.TrimSuffix(location, "/") + defaultLayout
	}
	group, version, _ := strings.Cut(apiVersion, "/")
	firstLabel, _, _ := strings.Cut(group, ".")
	values := fields{
		Group: group, ResourceKind: strings.ToLower(kind), ResourceAPIVersion: version,
		KindSuffix: "-" + firstLabel + "-" + version, StrictSuffix: "-strict", NormalizedKubernetesVersion: "master",
	}
	if kubeVersion != "" {
		values.NormalizedKubernetesVersion = "v" + strings.TrimPrefix(kubeVersion, "v")
	}
	var address strings.Builder
	parsed, err := template.New("").Parse(location)
	if err == nil {
		err = parsed.Execute(&address, values)
	}
	if err != nil {
		return "", fault.Errorf("the schema location %s is not a valid template", httpclient.Redact(location)).
			OfKind(fault.ErrUsage).
			WithFix("write it as schemas/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json")
	}
	return address.String(), nil
}

// Directory returns the directory that holds all the schemas of a location on disk.
func Directory(location string) string {
	fixed, _, isTemplate := strings.Cut(location, "{{")
	if isTemplate || strings.HasSuffix(location, "json") {
		return filepath.Dir(fixed + "x")
	}
	return filepath.Clean(location)
}
