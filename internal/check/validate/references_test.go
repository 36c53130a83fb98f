package validate

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
)

// outside returns a cluster that has some objects, and to which the target adds none.
func outside(objects manifest.Set) *cluster.Index {
	return cluster.NewIndex(&cluster.State{Outside: objects})
}

func TestReferencesNeedAProvider(t *testing.T) {
	pod := func(spec string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, spec: {containers: [{name: a, image: a}], " + spec + "}}"
	}
	secret := pod("volumes: [{name: v, secret: {secretName: db-app, items: [{key: password, path: p}]}}]")
	ingress := `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: default, annotations: {cert-manager.io/issuer: a}},
  spec: {tls: [{secretName: issued}], defaultBackend: {service: {name: web, port: {name: http}}}}}`
	release := `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a, namespace: default},
  spec: {interval: 5m, chartRef: {kind: OCIRepository, name: web}, valuesFrom: [{kind: Secret, name: a, optional: true}]}}`
	certificate := "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a, namespace: default}, " +
		"spec: {secretName: db-app}}"
	for _, test := range []struct {
		name, object, provider string
		isMissing              bool
	}{
		{"nothing", secret, "", true},
		{"optional", pod("volumes: [{name: v, secret: {secretName: a, optional: true}}]"), "", false},
		{"the default account", pod("serviceAccountName: default"), "", false},
		{"an account", pod("serviceAccountName: a"), "", true},
		{"a claim", pod("volumes: [{name: v, persistentVolumeClaim: {claimName: a}}]"), "", true},
		{"a key", secret, "{apiVersion: v1, kind: Secret, metadata: {name: db-app, namespace: default}, stringData: {password: a}}", false},
		{"another key", secret, "{apiVersion: v1, kind: Secret, metadata: {name: db-app, namespace: default}, stringData: {pass: a}}", true},
		{"another namespace", secret, "{apiVersion: v1, kind: Secret, metadata: {name: db-app, namespace: b}}", true},
		{"no namespace yet", secret, "{apiVersion: v1, kind: Secret, metadata: {name: db-app}}", false},
		{"a reflected Secret", secret, "{apiVersion: v1, kind: Secret, metadata: {name: db-app, namespace: b, annotations: {kubed.appscode.com/sync: ''}}}", false},
		{"a Certificate", strings.Replace(secret, "password", "tls.key", 1), certificate, false},
		{"a key that no Certificate has", secret, certificate, true},
		{"a database", secret, "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db, namespace: default}}", false},
		{"a monitor", secret, "{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: db, namespace: default}}", true},
		{"a Job", secret, `{apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: default}, spec: {template: {spec: {serviceAccountName: init}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: init, namespace: default}, rules: [{resources: [secrets], verbs: [create]}]}`, false},
		{"a chart's source", release, "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: web, namespace: default}}", false},
		{"a source of another kind", release, "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: web, namespace: default}}", true},
		{"a port", ingress, "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {ports: [{name: http, port: 80}]}}", false},
		{"another port", ingress, "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {ports: [{name: web, port: 80}]}}", true},
	} {
		validator := New(Cluster{Index: outside(parse(t, test.provider))}, &Schemas{})
		result := validator.Validate(t.Context(), parse(t, test.object)[0], Options{})
		isMissing := slices.ContainsFunc(result.Problems, func(p Problem) bool { return !p.NeedsBase })
		if isMissing != test.isMissing {
			t.Errorf("%s: got %v, want a missing reference: %t", test.name, result.Problems, test.isMissing)
		}
	}
}
