package validate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	netutils "k8s.io/utils/net"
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
		on(func(a at, e *corev1.EndpointAddress) { a.named("ip", e.IP, ipAddress) }),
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
	a.labels("selector", s.Selector)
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
		a.in("externalIPs").item(i).named("", address, ipAddress)
	}
	for i, block := range s.LoadBalancerSourceRanges {
		a.in("loadBalancerSourceRanges").item(i).named("", strings.TrimSpace(block), cidr)
	}
}

func ipAddress(text string) []string {
	if netutils.ParseIPSloppy(text) == nil {
		return []string{"it must be an IP address"}
	}
	return nil
}

func cidr(text string) []string {
	if _, _, err := netutils.ParseCIDRSloppy(text); err != nil {
		return []string{"it must be a range of addresses, such as 10.0.0.0/8"}
	}
	return nil
}
