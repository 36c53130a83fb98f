package validate

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

func containerRules() []rule {
	return []rule{
		on(func(a at, c *corev1.Container) {
			a.named("name", c.Name, dnsLabel)
			a.require(c.Image != "", "image")
			oneOf(a, "imagePullPolicy", c.ImagePullPolicy, "Always", "IfNotPresent", "Never")
			oneOf(a, "terminationMessagePolicy", c.TerminationMessagePolicy, "File", "FallbackToLogsOnError")
			distinct(a, "ports", "name", c.Ports, func(p corev1.ContainerPort) string { return p.Name })
			a.refuse(c.LivenessProbe != nil && c.LivenessProbe.SuccessThreshold > 1, "livenessProbe.successThreshold", "must be 1")
			a.refuse(c.StartupProbe != nil && c.StartupProbe.SuccessThreshold > 1, "startupProbe.successThreshold", "must be 1")
			a.refuse(c.ReadinessProbe != nil && c.ReadinessProbe.TerminationGracePeriodSeconds != nil, "readinessProbe.terminationGracePeriodSeconds", "cannot be set")
			checkMountPrivileges(a, c)
		}),
		on(func(a at, p *corev1.ContainerPort) {
			a.form("name", p.Name, validation.IsValidPortName)
			a.port("containerPort", p.ContainerPort)
			between(a, "hostPort", &p.HostPort, 0, maxPort)
			oneOf(a, "protocol", p.Protocol, "TCP", "UDP", "SCTP")
		}),
		on(func(a at, e *corev1.EnvVar) {
			a.named("name", e.Name, a.variableForm())
			a.refuse(e.Value != "" && e.ValueFrom != nil, "valueFrom", "cannot be used with value")
		}),
		on(func(a at, s *corev1.EnvVarSource) {
			a.exactlyOne("fieldRef, resourceFieldRef, configMapKeyRef and secretKeyRef",
				s.FieldRef != nil, s.ResourceFieldRef != nil, s.ConfigMapKeyRef != nil, s.SecretKeyRef != nil, s.FileKeyRef != nil)
			isMap := s.FieldRef != nil && slices.Contains(podMaps, s.FieldRef.FieldPath)
			a.refuse(isMap, "fieldRef.fieldPath", "must name one key, as metadata.labels['app'] does")
		}),
		on(func(a at, s *corev1.ConfigMapKeySelector) {
			checkKeySelector(a, "ConfigMap", s.Name, s.Key, s.Optional)
		}),
		on(func(a at, s *corev1.SecretKeySelector) { checkKeySelector(a, "Secret", s.Name, s.Key, s.Optional) }),
		on(func(a at, s *corev1.EnvFromSource) {
			a.exactlyOne("configMapRef and secretRef", s.ConfigMapRef != nil, s.SecretRef != nil)
			a.form("prefix", s.Prefix, a.variableForm())
		}),
		on(func(a at, s *corev1.ConfigMapEnvSource) {
			a.named("name", s.Name, subdomain)
			a.refer("name", reference{kind: "ConfigMap", name: s.Name, optional: s.Optional})
		}),
		on(func(a at, s *corev1.SecretEnvSource) {
			a.named("name", s.Name, subdomain)
			a.refer("name", reference{kind: "Secret", name: s.Name, optional: s.Optional})
		}),
		on(checkResources),
		on(func(a at, p *corev1.ContainerResizePolicy) {
			requiredOneOf(a, "resourceName", p.ResourceName, "cpu", "memory")
			requiredOneOf(a, "restartPolicy", p.RestartPolicy, "NotRequired", "RestartContainer")
		}),
		on(func(a at, p *corev1.Probe) {
			a.exactlyOne("exec, httpGet, tcpSocket and grpc", p.Exec != nil, p.HTTPGet != nil, p.TCPSocket != nil, p.GRPC != nil)
			atLeast(a, "initialDelaySeconds", &p.InitialDelaySeconds, 0)
			atLeast(a, "timeoutSeconds", &p.TimeoutSeconds, 0)
			atLeast(a, "periodSeconds", &p.PeriodSeconds, 0)
			atLeast(a, "successThreshold", &p.SuccessThreshold, 0)
			atLeast(a, "failureThreshold", &p.FailureThreshold, 0)
			atLeast(a, "terminationGracePeriodSeconds", p.TerminationGracePeriodSeconds, 1)
		}),
		on(func(a at, h *corev1.LifecycleHandler) {
			a.exactlyOne("exec, httpGet, tcpSocket and sleep", h.Exec != nil, h.HTTPGet != nil, h.TCPSocket != nil, h.Sleep != nil)
		}),
		on(func(a at, e *corev1.ExecAction) { a.require(len(e.Command) > 0, "command") }),
		on(func(a at, h *corev1.HTTPGetAction) {
			a.portOrName("port", h.Port)
			oneOf(a, "scheme", h.Scheme, "HTTP", "HTTPS")
		}),
		on(func(a at, h *corev1.HTTPHeader) { a.named("name", h.Name, validation.IsHTTPHeaderName) }),
		on(func(a at, t *corev1.TCPSocketAction) { a.portOrName("port", t.Port) }),
		on(func(a at, g *corev1.GRPCAction) { a.port("port", g.Port) }),
		on(func(a at, s *corev1.SecurityContext) {
			between(a, "runAsUser", s.RunAsUser, 0, math.MaxInt32)
			between(a, "runAsGroup", s.RunAsGroup, 0, math.MaxInt32)
			oneOf(a, "procMount", ptr.Deref(s.ProcMount, ""), "Default", "Unmasked")
			isPrivileged := ptr.Deref(s.Privileged, false) || s.Capabilities != nil && slices.Contains(s.Capabilities.Add, "CAP_SYS_ADMIN")
			a.refuse(isPrivileged && !ptr.Deref(s.AllowPrivilegeEscalation, true), "allowPrivilegeEscalation", "cannot be false in a privileged container")
		}),
	}
}

// variableForm returns the form of an environment variable's name, which Kubernetes 1.32 has relaxed.
func (in *inspection) variableForm() func(string) []string {
	if minor := in.settings.Minor; minor != 0 && minor < 32 {
		return validation.IsEnvVarName
	}
	return validation.IsRelaxedEnvVarName
}

func checkKeySelector(a at, kind, name, key string, optional *bool) {
	a.named("name", name, subdomain)
	a.named("key", key, dataKey)
	a.refer("name", reference{kind: kind, name: name, key: key, optional: optional})
}

func checkResources(a at, r *corev1.ResourceRequirements) {
	check := func(list string, resources corev1.ResourceList) {
		for _, name := range sortedKeys(resources) {
			quantity, here := resources[name], a.in(list).key(string(name))
			isStandard := slices.Contains([]corev1.ResourceName{"cpu", "memory", "ephemeral-storage"}, name) || strings.HasPrefix(string(name), "hugepages-")
			here.refuse(!isStandard && !strings.Contains(string(name), "/"), "", "is not a resource; those are cpu, memory, ephemeral-storage, and names with a domain")
			here.refuse(quantity.Sign() < 0, "", "must not be negative")
			here.refuse(isExtended(name) && quantity.MilliValue()%1000 != 0, "", "must be a whole number")
		}
	}
	check("limits", r.Limits)
	check("requests", r.Requests)
	for _, name := range sortedKeys(r.Requests) {
		request := r.Requests[name]
		limit, isLimited := r.Limits[name]
		isKnown := !a.isSkipped(a.in("limits").key(string(name)).path.String())
		a.in("requests").key(string(name)).refuse(isLimited && isKnown && request.Cmp(limit) > 0, "", "must not be more than its limit")
		cannotOvercommit := isExtended(name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
		a.in("limits").key(string(name)).conflict(cannotOvercommit && (!isLimited || request.Cmp(limit) < 0), "",
			"must equal the request for this kind of resource")
	}
}

// isExtended reports whether a resource is one that a device plugin offers, such as a GPU.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), "kubernetes.io/")
}

func checkMountPrivileges(a at, c *corev1.Container) {
	isPrivileged := c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
	for i, mount := range c.VolumeMounts {
		isShared := ptr.Deref(mount.MountPropagation, "") == corev1.MountPropagationBidirectional
		a.in("volumeMounts").item(i).conflict(isShared && !isPrivileged, "mountPropagation",
			"can be Bidirectional only in a privileged container")
	}
}
