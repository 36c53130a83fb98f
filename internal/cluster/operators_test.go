package cluster_test

import (
	"fmt"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/testkit/fixture"
)

func TestSecretMadeFor(t *testing.T) {
	const (
		certificate = "apiVersion: cert-manager.io/v1, kind: Certificate"
		external    = "apiVersion: external-secrets.io/v1, kind: ExternalSecret"
		fetches     = "data: [{secretKey: a}], "
	)
	for _, test := range []struct{ kind, spec, want string }{
		{certificate, "secretName: tls", "tls [tls.crt tls.key ca.crt] false"},
		{certificate, "secretName: tls, keystores: {}", "tls [] false"},
		{external, fetches, "own [a] false"},
		{external, fetches + "dataFrom: [{}]", "own [] false"},
		{external, fetches + "target: {name: db, creationPolicy: Merge}", "db [a] true"},
		{external, fetches + "dataFrom: [{}], target: {template: {data: {b: c}}}", "own [b] false"},
		{external, fetches + "target: {template: {mergePolicy: Merge, data: {b: c}}}", "own [b a] false"},
		{external, fetches + "target: {template: {templateFrom: [{}]}}", "own [] false"},
		{"apiVersion: bitnami.com/v1alpha1, kind: SealedSecret", "encryptedData: {a: b}", "own [a] false"},
	} {
		resource := fixture.Drafts(t, fmt.Sprintf("{%s, metadata: {name: own}, spec: {%s}}", test.kind, test.spec))[0]
		made := cluster.SecretMadeFor(resource.Fields)
		if got := fmt.Sprint(made.ID.Name, " ", made.Keys, made.IsMerged); got != test.want {
			t.Errorf("%s: got %s, want %s", test.spec, got, test.want)
		}
	}
}
