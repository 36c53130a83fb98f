package validate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gitops-build/internal/kubeapi"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The forms that names take.
var (
	subdomain = validation.IsDNS1123Subdomain
	dnsLabel  = validation.IsDNS1123Label
	labelKey  = content.IsLabelKey
	dataKey   = validation.IsConfigMapKey
)

// nameForm returns the form of the object's own name.
func (in *inspection) nameForm() func(string) []string {
	switch group, kind := in.id.Group, in.id.Kind; {
	case group == "" && kind == "Service" && in.settings.Minor < 36:
		return validation.IsDNS1035Label
	case group == "" && (kind == "Service" || kind == "Namespace"), group == "apps" && kind == "StatefulSet":
		return dnsLabel
	case slices.Contains([]string{"rbac.authorization.k8s.io", "policy", "certificates.k8s.io"}, group),
		slices.Contains([]string{"APIService", "CSIDriver", "IPAddress", "LeaseCandidate", "Event"}, kind) && kubeapi.IsBuiltIn(group):
		return content.IsPathSegmentName
	}
	return subdomain
}

// checkMetadata checks an object's own metadata. Flux may give it its namespace.
func (in *inspection) checkMetadata(metadata metav1.Object) {
	form := in.nameForm()
	name := func(name string, isPrefix bool) []string {
		if isPrefix {
			name = strings.TrimSuffix(name, "-")
		}
		return form(name)
	}
	// The API server's own message would not name the label.
	at{inspection: in}.labels("metadata.labels", metadata.GetLabels())
	metadata.SetLabels(nil)
	in.addErrors(apivalidation.ValidateObjectMetaAccessor(metadata, metadata.GetNamespace() != "", name, field.NewPath("metadata")))
}

func (a at) labels(name string, labels map[string]string) {
	for _, key := range sortedKeys(labels) {
		a.in(name).key(key).form("", key, labelKey)
		a.in(name).key(key).form("", labels[key], content.IsLabelValue)
	}
}

func metaRules() []rule {
	return []rule{
		on(func(a at, s *metav1.LabelSelector) {
			a.addErrors(metavalidation.ValidateLabelSelector(s, metavalidation.LabelSelectorValidationOptions{}, a.path))
		}),
		on(func(a at, t *corev1.PodTemplateSpec) {
			a.labels("metadata.labels", t.Labels)
			a.addErrors(apivalidation.ValidateAnnotations(t.Annotations, a.in("metadata.annotations").path))
			a.refuse(len(t.Spec.EphemeralContainers) > 0, "spec.ephemeralContainers", "cannot be part of a template")
		}),
	}
}

const maxPort = 65535

func (a at) port(name string, port int32) {
	a.require(port != 0, name)
	a.refuse(port < 0 || port > maxPort, name, "must be from 1 to %d", maxPort)
}

func (a at) portOrName(name string, port intstr.IntOrString) {
	if port.Type == intstr.Int {
		a.port(name, port.IntVal)
	} else if _, err := strconv.Atoi(port.StrVal); err == nil {
		a.refuse(true, name, "is a number in quotes, and so is taken for a port's name")
	} else {
		a.named(name, port.StrVal, validation.IsValidPortName)
	}
}

var percent = regexp.MustCompile(`^(\d+)%$`)

// countOrPercent checks a value such as maxUnavailable, and reports whether it is zero.
func (a at) countOrPercent(name string, value *intstr.IntOrString, mayExceedAll bool) (isZero bool) {
	if value == nil {
		return false
	}
	if value.Type == intstr.Int {
		atLeast(a, name, &value.IntVal, 0)
		return value.IntVal == 0
	}
	match := percent.FindStringSubmatch(value.StrVal)
	a.refuse(match == nil, name, "must be a percentage such as 25%%, or a number without quotes")
	if match == nil {
		return false
	}
	n, _ := strconv.Atoi(match[1]) // It has only digits.
	a.refuse(n > 100 && !mayExceedAll, name, "must be at most 100%%")
	return n == 0
}
