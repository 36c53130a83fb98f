package validate

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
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
			for i := range s.SupplementalGroups {
				between(a.in("supplementalGroups").item(i), "", &s.SupplementalGroups[i], 0, math.MaxInt32)
			}
			distinct(a, "sysctls", "name", s.Sysctls, func(sysctl corev1.Sysctl) string { return sysctl.Name })
			oneOf(a, "fsGroupChangePolicy", ptr.Deref(s.FSGroupChangePolicy, ""), "OnRootMismatch", "Always")
			oneOf(a, "supplementalGroupsPolicy", ptr.Deref(s.SupplementalGroupsPolicy, ""), "Merge", "Strict")
		}),
		on(func(a at, p *corev1.SeccompProfile) {
			requiredOneOf(a, "type", p.Type, "RuntimeDefault", "Localhost", "Unconfined")
			a.conflict((p.Type == "Localhost") != (p.LocalhostProfile != nil), "localhostProfile", "must be given exactly if the type is Localhost")
			a.form("localhostProfile", ptr.Deref(p.LocalhostProfile, ""), relativePath)
		}),
		on(func(a at, p *corev1.AppArmorProfile) {
			requiredOneOf(a, "type", p.Type, "RuntimeDefault", "Localhost", "Unconfined")
			a.conflict((p.Type == "Localhost") != (p.LocalhostProfile != nil), "localhostProfile",
				"must be given exactly if the type is Localhost")
		}),
		on(func(a at, s *corev1.Sysctl) {
			a.require(s.Name != "", "name")
			a.refuse(s.Name != "" && !sysctlName.MatchString(s.Name), "name",
				"must be a name such as net.core.somaxconn")
		}),
		on(func(a at, h *corev1.HostAlias) {
			a.named("ip", h.IP, ipAddress)
			for i, name := range h.Hostnames {
				a.in("hostnames").item(i).named("", name, subdomain)
			}
		}),
		on(checkDNSConfig),
		on(func(a at, g *corev1.PodReadinessGate) { a.named("conditionType", string(g.ConditionType), labelKey) }),
		on(func(a at, g *corev1.PodSchedulingGate) { a.named("name", g.Name, labelKey) }),
		on(func(a at, o *corev1.PodDNSConfigOption) { a.require(o.Name != "", "name") }),
		on(func(a at, o *corev1.PodOS) { requiredOneOf(a, "name", o.Name, "linux", "windows") }),
	}
}

var sysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)

func checkDNSConfig(a at, c *corev1.PodDNSConfig) {
	a.refuse(len(c.Nameservers) > 3, "nameservers", "must have at most 3 entries")
	a.refuse(len(c.Searches) > 32, "searches", "must have at most 32 entries")
	for i, server := range c.Nameservers {
		a.in("nameservers").item(i).named("", server, ipAddress)
	}
	for i, domain := range c.Searches {
		a.in("searches").item(i).form("", strings.TrimSuffix(domain, "."), validation.IsDNS1123SubdomainWithUnderscore)
	}
}

// checkHostUse checks what a Pod shares with its node.
func checkHostUse(a at, s *corev1.PodSpec) {
	var taken []corev1.ContainerPort
	for i, c := range s.Containers {
		for j, port := range c.Ports {
			wanted := corev1.ContainerPort{
				HostPort: port.HostPort, HostIP: port.HostIP, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP),
			}
			isTaken := port.HostPort != 0 && slices.Contains(taken, wanted)
			a.in("containers").item(i).in("ports").item(j).conflict(isTaken, "hostPort", "is given twice")
			taken = append(taken, wanted)
		}
	}
	hasOwnUsers := !ptr.Deref(s.HostUsers, true)
	a.refuse(hasOwnUsers && s.HostPID, "hostPID", "cannot be used with hostUsers: false")
	a.refuse(hasOwnUsers && s.HostIPC, "hostIPC", "cannot be used with hostUsers: false")
	for i, sysctl := range ptr.Deref(s.SecurityContext, corev1.PodSecurityContext{}).Sysctls {
		isForHost := s.HostNetwork && strings.HasPrefix(sysctl.Name, "net.")
		a.in("securityContext.sysctls").item(i).refuse(isForHost, "name", "cannot be set with hostNetwork")
	}
}

// checkSleeps checks that each hook which only sleeps ends within the Pod's grace period.
func checkSleeps(a at, list string, containers []corev1.Container, grace int64) {
	for i, c := range containers {
		hooks := ptr.Deref(c.Lifecycle, corev1.Lifecycle{})
		for j, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
			isTooLong := hook != nil && hook.Sleep != nil && (hook.Sleep.Seconds > grace || hook.Sleep.Seconds < 0)
			a.in(list).item(i).in("lifecycle").in([]string{"postStart", "preStop"}[j]).conflict(isTooLong,
				"sleep.seconds", "must be from 0 to terminationGracePeriodSeconds, which is %d", grace)
		}
	}
}

func checkPodSpec(a at, s *corev1.PodSpec) {
	checkHostUse(a, s)
	grace := ptr.Deref(s.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	checkSleeps(a, "initContainers", s.InitContainers, grace)
	checkSleeps(a, "containers", s.Containers, grace)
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
		a.refer("runtimeClassName", reference{kind: "RuntimeClass", name: *s.RuntimeClassName})
	}
	a.labels("nodeSelector", s.NodeSelector)
	a.refer("priorityClassName", reference{kind: "PriorityClass", name: s.PriorityClassName})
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
