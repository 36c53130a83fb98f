package validate

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

func serviceRules() []rule {
	return []rule{
		on(checkServiceSpec),
		on(func(a at, p *corev1.ServicePort) {
			a.form("name", p.Name, dnsLabel)
			a.port("port", p.Port)
			oneOf(a, "protocol", p.Protocol, "TCP", "UDP", "SCTP")
			if p.TargetPort != intstr.FromInt32(0) && p.TargetPort != intstr.FromString("") {
				a.portOrName("targetPort", p.TargetPort)
			}
			a.form("appProtocol", ptr.Deref(p.AppProtocol, ""), labelKey)
		}),
		on(func(a at, e *corev1.EndpointAddress) { a.named("ip", e.IP, routableAddress) }),
		on(func(a at, p *corev1.EndpointPort) { a.port("port", p.Port) }),
	}
}

func checkServiceSpec(a at, s *corev1.ServiceSpec) {
	oneOf(a, "type", s.Type, "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
	isHeadless, isExposed := s.ClusterIP == "None", s.Type == "NodePort" || s.Type == "LoadBalancer"
	a.conflict(len(s.Ports) == 0 && !isHeadless && s.Type != "ExternalName", "ports", "is required")
	a.refuse(isHeadless && isExposed, "clusterIP", "cannot be None in a Service of this type")
	if !isHeadless {
		a.form("clusterIP", s.ClusterIP, ipAddress)
	}
	if s.Type == "ExternalName" {
		a.named("externalName", strings.TrimSuffix(s.ExternalName, "."), subdomain)
	}
	distinct(a, "ports", "name", s.Ports, func(p corev1.ServicePort) string { return p.Name })
	for i, p := range s.Ports {
		a.in("ports").item(i).refuse(len(s.Ports) > 1 && p.Name == "", "name", "is required if there are several ports")
		a.in("ports").item(i).conflict(p.NodePort != 0 && (s.Type == "" || s.Type == "ClusterIP"), "nodePort", "cannot be used in a Service of the type ClusterIP")
	}
	checkNodePorts(a, s)
	checkAddresses(a, s)
	a.labels("selector", s.Selector)
	distributions := []string{"PreferClose", "PreferSameZone", "PreferSameNode"}
	if minor := a.settings.Minor; minor != 0 && minor < 34 {
		distributions = distributions[:1]
	}
	oneOf(a, "trafficDistribution", ptr.Deref(s.TrafficDistribution, ""), distributions...)
	if affinity := s.SessionAffinityConfig; s.SessionAffinity == "ClientIP" && affinity != nil &&
		affinity.ClientIP != nil {
		between(a, "sessionAffinityConfig.clientIP.timeoutSeconds", affinity.ClientIP.TimeoutSeconds, 1, 86400)
	}
	oneOf(a, "sessionAffinity", s.SessionAffinity, "None", "ClientIP")
	oneOf(a, "externalTrafficPolicy", s.ExternalTrafficPolicy, "Cluster", "Local")
	oneOf(a, "internalTrafficPolicy", ptr.Deref(s.InternalTrafficPolicy, ""), "Cluster", "Local")
	oneOf(a, "ipFamilyPolicy", ptr.Deref(s.IPFamilyPolicy, ""), "SingleStack", "PreferDualStack", "RequireDualStack")
	a.conflict(s.ExternalTrafficPolicy != "" && !isExposed && len(s.ExternalIPs) == 0, "externalTrafficPolicy", "needs the type NodePort or LoadBalancer")
	a.conflict(s.LoadBalancerClass != nil && s.Type != "LoadBalancer", "loadBalancerClass", "needs the type LoadBalancer")
	a.conflict(len(s.LoadBalancerSourceRanges) > 0 && s.Type != "LoadBalancer", "loadBalancerSourceRanges", "needs the type LoadBalancer")
	a.conflict(s.AllocateLoadBalancerNodePorts != nil && s.Type != "LoadBalancer", "allocateLoadBalancerNodePorts", "needs the type LoadBalancer")
	for i, family := range s.IPFamilies {
		requiredOneOf(a.in("ipFamilies").item(i), "", family, "IPv4", "IPv6")
	}
	for i, address := range s.ExternalIPs {
		a.in("externalIPs").item(i).named("", address, routableAddress)
	}
	for i, block := range s.LoadBalancerSourceRanges {
		a.in("loadBalancerSourceRanges").item(i).addressRange("", strings.TrimSpace(block))
	}
}

func checkNodePorts(a at, s *corev1.ServiceSpec) {
	distinct(a, "ports", "nodePort", s.Ports, func(p corev1.ServicePort) string {
		if p.NodePort == 0 {
			return ""
		}
		return fmt.Sprint(p.NodePort, cmp.Or(p.Protocol, corev1.ProtocolTCP))
	})
	hasHealthCheck := s.Type == "LoadBalancer" && s.ExternalTrafficPolicy == "Local"
	a.conflict(s.HealthCheckNodePort != 0 && !hasHealthCheck, "healthCheckNodePort",
		"needs the type LoadBalancer and externalTrafficPolicy: Local")
}

func checkAddresses(a at, s *corev1.ServiceSpec) {
	const unused = "cannot be used in a Service of the type ExternalName"
	isAlias := s.Type == "ExternalName"
	a.refuse(isAlias && s.ClusterIP != "", "clusterIP", unused)
	a.refuse(isAlias && len(s.IPFamilies) > 0, "ipFamilies", unused)
	a.refuse(isAlias && s.IPFamilyPolicy != nil, "ipFamilyPolicy", unused)
	distinct(a, "ipFamilies", "", s.IPFamilies, func(family corev1.IPFamily) string { return string(family) })
	a.refuse(len(s.IPFamilies) > 1 && ptr.Deref(s.IPFamilyPolicy, "") == "SingleStack", "ipFamilyPolicy",
		"cannot be SingleStack with two ipFamilies")
	a.conflict(len(s.ClusterIPs) > 0 && s.ClusterIPs[0] != s.ClusterIP, "clusterIPs", "must start with clusterIP")
}
