package check

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

func init() { register("node_ports", Admission, takenNodePorts, finding.NodePortTaken) }

// takenNodePorts reports each node port that two Services ask for, at once or one after the other.
func takenNodePorts(p *Pass) error {
	claims := nodePortClaims(p.liveModel())
	if len(claims) == 0 {
		return nil
	}
	var earlier []nodePortClaim
	if p.hasBase() {
		earlier = nodePortClaims(p.baseModel())
	}
	// Whoever has had a port keeps it.
	var kept, added []nodePortClaim
	for _, claim := range claims {
		if slices.ContainsFunc(earlier, claim.equals) {
			kept = append(kept, claim)
		} else {
			added = append(added, claim)
		}
	}
	claims = slices.Concat(kept, added)
	for i, claim := range claims {
		if j := slices.IndexFunc(claims[:i], claim.collidesWith); j >= 0 {
			f := claim.finding("which %s has", claims[j].ID).WithFix("choose another port")
			f.IsExisting = i < len(kept)
			p.reportBeside(nil, finding.List{f})
		} else if j := slices.IndexFunc(earlier, claim.collidesWith); j >= 0 && claim.waitsInVainFor(earlier[j]) {
			p.Report(claim.finding("which %s still has when Flux tries this change", earlier[j].ID).
				WithFix("first merge a change that frees the port"))
		}
	}
	return nil
}

// nodePortClaim is a port that a Service asks for on every node.
type nodePortClaim struct {
	*reconcile.Object
	port int32
}

func nodePortClaims(m *reconcile.Model) []nodePortClaim {
	var claims []nodePortClaim
	for _, object := range m.OfKind("", "Service") {
		if !object.MayHold("odePort") {
			continue
		}
		service, fits := object.Typed().(*corev1.Service)
		if !fits {
			continue
		}
		ports := []int32{service.Spec.HealthCheckNodePort}
		for _, port := range service.Spec.Ports {
			ports = append(ports, port.NodePort)
		}
		for _, port := range ports {
			if claim := (nodePortClaim{object, port}); port != 0 && !slices.ContainsFunc(claims, claim.equals) {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

func (c nodePortClaim) equals(other nodePortClaim) bool {
	return c.port == other.port && c.Key == other.Key
}

func (c nodePortClaim) collidesWith(other nodePortClaim) bool {
	return c.port == other.port && c.Key != other.Key
}

// waitsInVainFor reports whether the old holder of a port gives it up only after this Service is applied. Flux
// dry-runs all objects of a Kustomization before it changes any, and Helm deletes last.
func (c nodePortClaim) waitsInVainFor(holder nodePortClaim) bool {
	return holder.By.ID == c.By.ID && (!c.By.IsRelease() || !slices.ContainsFunc(c.By.Objects, holder.IsSameAs))
}

func (c nodePortClaim) finding(format string, args ...any) finding.Finding {
	return onObject(c.Object, finding.NodePortTaken,
		"asks for the node port %d, "+format+", so the API server refuses it",
		append([]any{c.port}, args...)...).In(fmt.Sprint(c.port))
}
