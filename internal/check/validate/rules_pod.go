package validate

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func podRules() []rule {
	return []rule{
		on(checkPodSpec),
		on(func(a at, p *corev1.Pod) { checkMounts(a.in("spec"), &p.Spec, nil) }),
		on(func(a at, s *corev1.PodSecurityContext) {
			between(a, "runAsUser", s.RunAsUser, 0, math.MaxInt32)
			between(a, "runAsGroup", s.RunAsGroup, 0, math.MaxInt32)
			between(a, "fsGroup", s.FSGroup, 0, math.MaxInt32)
			oneOf(a, "fsGroupChangePolicy", ptr.Deref(s.FSGroupChangePolicy, ""), "OnRootMismatch", "Always")
			oneOf(a, "supplementalGroupsPolicy", ptr.Deref(s.SupplementalGroupsPolicy, ""), "Merge", "Strict")
		}),
		on(func(a at, p *corev1.SeccompProfile) {
			requiredOneOf(a, "type", p.Type, "RuntimeDefault", "Localhost", "Unconfined")
			a.conflict((p.Type == "Localhost") != (p.LocalhostProfile != nil), "localhostProfile", "must be given exactly if the type is Localhost")
		}),
		on(func(a at, p *corev1.AppArmorProfile) {
			requiredOneOf(a, "type", p.Type, "RuntimeDefault", "Localhost", "Unconfined")
		}),
		on(func(a at, s *corev1.Sysctl) { a.require(s.Name != "", "name") }),
		on(func(a at, h *corev1.HostAlias) { a.named("ip", h.IP, ipAddress) }),
		on(func(a at, o *corev1.PodDNSConfigOption) { a.require(o.Name != "", "name") }),
		on(func(a at, o *corev1.PodOS) { requiredOneOf(a, "name", o.Name, "linux", "windows") }),
	}
}

func checkPodSpec(a at, s *corev1.PodSpec) {
	a.require(len(s.Containers) > 0, "containers")
	oneOf(a, "restartPolicy", s.RestartPolicy, "Always", "OnFailure", "Never")
	oneOf(a, "dnsPolicy", s.DNSPolicy, "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	oneOf(a, "preemptionPolicy", ptr.Deref(s.PreemptionPolicy, ""), "PreemptLowerPriority", "Never")
	a.refuse(s.DNSPolicy == "None" && (s.DNSConfig == nil || len(s.DNSConfig.Nameservers) == 0), "dnsConfig.nameservers", "is required if dnsPolicy is None")
	a.refuse(s.HostPID && ptr.Deref(s.ShareProcessNamespace, false), "shareProcessNamespace", "cannot be used with hostPID")
	atLeast(a, "activeDeadlineSeconds", s.ActiveDeadlineSeconds, 1)
	a.form("serviceAccountName", s.ServiceAccountName, subdomain)
	a.form("nodeName", s.NodeName, subdomain)
	a.form("priorityClassName", s.PriorityClassName, subdomain)
	a.form("hostname", s.Hostname, dnsLabel)
	a.form("subdomain", s.Subdomain, dnsLabel)
	if s.RuntimeClassName != nil {
		a.named("runtimeClassName", *s.RuntimeClassName, subdomain)
	}
	a.labels("nodeSelector", s.NodeSelector)
	a.refer("priorityClassName", reference{kind: "PriorityClass", name: s.PriorityClassName, isOftenOutside: true})
	a.refer("serviceAccountName", reference{kind: "ServiceAccount", name: s.ServiceAccountName})
	for i, secret := range s.ImagePullSecrets {
		a.in("imagePullSecrets").item(i).refer("name", reference{kind: "Secret", name: secret.Name})
	}
	for i, c := range s.InitContainers {
		isTaken := slices.ContainsFunc(s.Containers, func(other corev1.Container) bool { return other.Name == c.Name })
		hasProbes := c.LivenessProbe != nil || c.ReadinessProbe != nil || c.StartupProbe != nil || c.Lifecycle != nil
		a.in("initContainers").item(i).refuse(c.Name != "" && isTaken, "name", "is also the name of a container")
		a.in("initContainers").item(i).refuse(hasProbes && c.RestartPolicy == nil, "restartPolicy", "must be Always for an init container with probes or hooks")
	}
	for i, c := range s.Containers {
		for j, port := range c.Ports {
			differs := port.HostPort != 0 && port.HostPort != port.ContainerPort
			a.in("containers").item(i).in("ports").item(j).conflict(s.HostNetwork && differs, "hostPort", "must equal containerPort with hostNetwork")
		}
	}
}

// checkMounts checks that each mount has its volume. claims names a StatefulSet's own.
func checkMounts(a at, s *corev1.PodSpec, claims []string) {
	volumes := slices.Clone(claims)
	for _, volume := range s.Volumes {
		volumes = append(volumes, volume.Name)
	}
	check := func(list string, containers []corev1.Container) {
		for i, c := range containers {
			for j, mount := range c.VolumeMounts {
				isMissing := mount.Name != "" && !slices.Contains(volumes, mount.Name)
				a.in(list).item(i).in("volumeMounts").item(j).conflict(isMissing, "name", "names the volume %q, which the Pod does not have", mount.Name)
			}
		}
	}
	check("initContainers", s.InitContainers)
	check("containers", s.Containers)
}
