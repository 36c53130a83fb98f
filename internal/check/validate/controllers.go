package validate

import (
	"regexp"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gitops-build/internal/manifest"
)

// parsedFields lists, by kind, the texts that the API server accepts in any form, and that Flux's controller must
// parse. A field with [] is a list.
var parsedFields = map[string][]struct {
	path  string
	check func(string) []string
}{
	"Kustomization": {
		{"dependsOn[].readyExpr", celExpression}, {"healthCheckExprs[].current", celExpression},
		{"healthCheckExprs[].inProgress", celExpression}, {"healthCheckExprs[].failed", celExpression},
	},
	"HelmRelease": {
		{"dependsOn[].readyExpr", celExpression}, {"healthCheckExprs[].current", celExpression},
		{"healthCheckExprs[].inProgress", celExpression}, {"healthCheckExprs[].failed", celExpression},
	},
	"GitRepository": {{"ref.semver", versionRange}, {"ref.name", fullRef}},
	"OCIRepository": {
		{"url", withoutTag}, {"ref.semver", versionRange}, {"ref.semverFilter", regularExpression},
		{"ref.digest", withAlgorithm},
	},
	"ImageRepository": {{"image", withoutTag}, {"exclusionList[]", regularExpression}},
	"ImagePolicy":     {{"policy.semver.range", versionRange}, {"filterTags.pattern", regularExpression}},
	"Alert":           {{"inclusionList[]", regularExpression}, {"exclusionList[]", regularExpression}},
	"Receiver":        {{"resourceFilter", celExpression}},
}

// checkAsController finds what the API server accepts of one of Flux's objects, and its controller then refuses.
// It goes by the fields, since a CRD may be available in place of the Go type.
func (in *inspection) checkAsController() {
	if !isFlux(in.id.Group) {
		return
	}
	spec := manifest.GetMap(in.fields, "spec")
	a := at{in, field.NewPath("spec")}
	for _, parsed := range parsedFields[in.id.Kind] {
		a.formsAt(spec, strings.Split(parsed.path, "."), parsed.check)
	}
	if url := manifest.GetString(spec, "url"); in.id.Kind == "HelmRepository" && strings.Contains(url, "://") {
		isOCI := spec["type"] == "oci"
		a.conflict(strings.HasPrefix(url, "oci://") && !isOCI, "type", "must be oci, since the URL starts with oci://")
		a.conflict(strings.HasPrefix(url, "http") && isOCI, "url", "must start with oci://, since the type is oci")
	}
}

// formsAt checks each text at a path within a value.
func (a at) formsAt(value any, steps []string, check func(string) []string) {
	if len(steps) == 0 {
		if text, _ := value.(string); !a.settings.isUnknown(text) {
			a.form("", text, check)
		}
		return
	}
	fields, _ := value.(manifest.Map)
	name, isList := strings.CutSuffix(steps[0], "[]")
	if !isList {
		a.in(name).formsAt(fields[name], steps[1:], check)
		return
	}
	for i, item := range manifest.GetList(fields, name) {
		a.in(name).item(i).formsAt(item, steps[1:], check)
	}
}

var celParser = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.OptionalTypes()) })

func celExpression(text string) []string {
	parser, err := celParser()
	if err != nil {
		return complaintOf(err)
	}
	if _, issues := parser.Parse(text); issues.Err() != nil {
		return []string{"it is not a CEL expression: " + issues.Errors()[0].Message}
	}
	return nil
}

func versionRange(text string) []string {
	if _, err := semver.NewConstraint(text); err != nil {
		return []string{"it must be a range of versions, such as >=1.2.0 <2"}
	}
	return nil
}

func regularExpression(text string) []string {
	_, err := regexp.Compile(text)
	return complaintOf(err)
}

func complaintOf(err error) []string {
	if err == nil {
		return nil
	}
	return []string{err.Error()}
}

// withoutTag is the form of a repository in a registry.
func withoutTag(address string) []string {
	_, path, _ := strings.Cut(strings.TrimPrefix(address, "oci://"), "/")
	if !strings.HasPrefix(path, "/") && strings.ContainsAny(path, ":@") {
		return []string{"it must name a repository, without a tag or a digest"}
	}
	return nil
}

func fullRef(name string) []string {
	if name != "HEAD" && !strings.HasPrefix(name, "refs/") {
		return []string{"it must be the full name of a ref, such as refs/heads/main"}
	}
	return nil
}

func withAlgorithm(digest string) []string {
	if !strings.Contains(digest, ":") {
		return []string{"it must start with its algorithm, as in sha256:"}
	}
	return nil
}
