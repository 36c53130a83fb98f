package validate

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	podField = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)(\['.+'\])?)|` +
		`spec\.(nodeName|host|serviceAccountName)|status\.(hostIPs?|podIPs?))$`)
	containerResource = regexp.MustCompile(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$`)
	byteDivisor       = regexp.MustCompile(`^1([kMGTPE]|[KMGTPE]i)?$`)
	// podMaps lists the fields that fit in a file, and not in a variable.
	podMaps = []string{"metadata.labels", "metadata.annotations"}
)

// downwardRules are about what a container can read of its own Pod.
func downwardRules() []rule {
	return []rule{
		on(func(a at, s *corev1.ObjectFieldSelector) {
			a.require(s.FieldPath != "", "fieldPath")
			a.refuse(s.FieldPath != "" && !podField.MatchString(s.FieldPath), "fieldPath",
				"is not a field that the downward API offers")
			if key, isLabel := strings.CutPrefix(s.FieldPath, "metadata.labels['"); isLabel {
				a.form("fieldPath", strings.TrimSuffix(key, "']"), labelKey)
			}
			oneOf(a, "apiVersion", s.APIVersion, "v1")
		}),
		on(checkResourceField),
		on(func(a at, f *corev1.DownwardAPIVolumeFile) {
			a.named("path", f.Path, projectedPath)
			between(a, "mode", f.Mode, 0, maxFileMode)
			a.exactlyOne("fieldRef and resourceFieldRef", f.FieldRef != nil, f.ResourceFieldRef != nil)
			a.require(f.ResourceFieldRef == nil || f.ResourceFieldRef.ContainerName != "",
				"resourceFieldRef.containerName")
			isElsewhere := f.FieldRef != nil && !strings.HasPrefix(f.FieldRef.FieldPath, "metadata.")
			a.refuse(isElsewhere, "fieldRef.fieldPath", "must be in metadata, since a volume offers nothing else")
		}),
		on(func(a at, s *corev1.DownwardAPIVolumeSource) {
			between(a, "defaultMode", s.DefaultMode, 0, maxFileMode)
		}),
	}
}

func checkResourceField(a at, s *corev1.ResourceFieldSelector) {
	a.require(s.Resource != "", "resource")
	a.refuse(s.Resource != "" && !containerResource.MatchString(s.Resource), "resource",
		"must name a resource, such as limits.cpu or requests.memory")
	switch divisor := s.Divisor.String(); {
	case s.Divisor.IsZero():
	case strings.HasSuffix(s.Resource, ".cpu"):
		a.refuse(!slices.Contains([]string{"1", "1m"}, divisor), "divisor", "must be 1 or 1m for CPU")
	default:
		a.conflict(!byteDivisor.MatchString(divisor), "divisor", "must be one unit, such as 1, 1Mi or 1G")
	}
}
