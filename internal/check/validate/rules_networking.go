package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

func networkingRules() []rule {
	return []rule{
		on(func(a at, i *networkingv1.Ingress) {
			a.refuse(len(i.Spec.Rules) == 0 && i.Spec.DefaultBackend == nil, "spec", "needs rules or a defaultBackend")
			if i.Spec.IngressClassName != nil {
				a.named("spec.ingressClassName", *i.Spec.IngressClassName, subdomain)
				a.refer("spec.ingressClassName", reference{kind: "IngressClass", name: *i.Spec.IngressClassName})
			}
			class, isAnnotated := i.Annotations["kubernetes.io/ingress.class"]
			a.conflict(isAnnotated && ptr.Deref(i.Spec.IngressClassName, class) != class, "spec.ingressClassName", "differs from the annotation kubernetes.io/ingress.class")
			// With one of its annotations, cert-manager makes the Secrets.
			isIssued := slices.ContainsFunc(sortedKeys(i.Annotations), func(key string) bool {
				return strings.HasPrefix(key, "cert-manager.io/") || key == "kubernetes.io/tls-acme"
			})
			for n, tls := range i.Spec.TLS {
				a.in("spec.tls").item(n).refer("secretName", reference{kind: "Secret", name: tls.SecretName, optional: &isIssued})
			}
		}),
		on(func(a at, t *networkingv1.IngressTLS) {
			a.form("secretName", t.SecretName, subdomain)
			for i, name := range t.Hosts {
				a.in("hosts").item(i).named("", name, host)
			}
		}),
		on(func(a at, r *networkingv1.IngressRule) {
			a.form("host", r.Host, host)
			a.refuse(r.Host != "" && len(ipAddress(r.Host)) == 0, "host", "must be a name, and not an IP address")
		}),
		on(func(a at, h *networkingv1.HTTPIngressRuleValue) { a.require(len(h.Paths) > 0, "paths") }),
		on(func(a at, p *networkingv1.HTTPIngressPath) {
			pathType := ptr.Deref(p.PathType, "")
			requiredOneOf(a, "pathType", pathType, "Prefix", "Exact", "ImplementationSpecific")
			isStrict := pathType == "Prefix" || pathType == "Exact"
			a.refuse((isStrict || p.Path != "") && !strings.HasPrefix(p.Path, "/"), "path", "must start with /")
			a.refuse(isStrict && unnormalPath.MatchString(p.Path), "path", "must not hold //, /./, /../ or %%2f")
		}),
		on(func(a at, b *networkingv1.IngressBackend) {
			a.exactlyOne("service and resource", b.Service != nil, b.Resource != nil)
		}),
		on(func(a at, s *networkingv1.IngressServiceBackend) {
			a.named("name", s.Name, dnsLabel)
			a.in("port").exactlyOne("name and number", s.Port.Name != "", s.Port.Number != 0)
			a.form("port.name", s.Port.Name, validation.IsValidPortName)
			between(a, "port.number", &s.Port.Number, 0, maxPort)
			// The AWS Load Balancer Controller takes this port for the name of an action.
			if s.Port.Name != "use-annotation" {
				a.refer("name", reference{kind: "Service", name: s.Name, key: cmp.Or(s.Port.Name, strconv.Itoa(int(s.Port.Number)))})
			}
		}),
		on(func(a at, s *networkingv1.IngressClassSpec) {
			a.addErrors(validation.IsDomainPrefixedPath(a.in("controller").path, s.Controller))
		}),
		on(func(a at, s *networkingv1.NetworkPolicySpec) {
			for i, policyType := range s.PolicyTypes {
				requiredOneOf(a.in("policyTypes").item(i), "", policyType, "Ingress", "Egress")
			}
		}),
		on(func(a at, p *networkingv1.NetworkPolicyPeer) {
			a.exactlyOne("ipBlock and the selectors", p.IPBlock != nil, p.PodSelector != nil || p.NamespaceSelector != nil)
		}),
		on(func(a at, b *networkingv1.IPBlock) {
			a.addressRange("cidr", b.CIDR)
			for i, block := range b.Except {
				a.in("except").item(i).addressRange("", block)
				a.in("except").item(i).refuse(isOutside(block, b.CIDR), "", "must be a smaller range within cidr")
			}
		}),
		on(func(a at, p *networkingv1.NetworkPolicyPort) {
			oneOf(a, "protocol", ptr.Deref(p.Protocol, ""), "TCP", "UDP", "SCTP")
			if p.Port != nil {
				a.portOrName("port", *p.Port)
			}
			a.conflict(p.EndPort != nil && (p.Port == nil || p.Port.Type != intstr.Int || *p.EndPort < p.Port.IntVal), "endPort", "needs a port number that is not higher")
		}),
	}
}

var unnormalPath = regexp.MustCompile(`//|/\.\.?(/|$)|%2[fF]`)

func host(name string) []string {
	if strings.Contains(name, "*") {
		return validation.IsWildcardDNS1123Subdomain(name)
	}
	return subdomain(name)
}
