//go:build conformance

package conformance

import (
	"path"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/testkit"
)

var unstableTargets = []string{"aws-load-balancer-controller", "kube-prometheus-stack", "podinfo", "postgresql", "production", "staging"}

func TestCorpusRawEqualsKustomize(t *testing.T) {
	for _, target := range glob(t, 14, "apps/*", "clusters/*") {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			peer := func() []string {
				return strings.Split(must(t, corpus, "kustomize", "build", "--enable-helm", "--helm-kube-version", "1.34.0", "--load-restrictor", "LoadRestrictionsNone", target), "\n")
			}
			got, want := strings.Split(must(t, corpus, program, "build", "--raw", "--kube-version", "1.34.0", target), "\n"), peer()
			// A line may differ only if it also does between two runs of kustomize.
			again := want
			if slices.Contains(unstableTargets, path.Base(target)) {
				again = peer()
			}
			if len(got) != len(want) {
				t.Fatalf("%d lines, want %d", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] && again[i] == want[i] {
					t.Fatalf("line %d is:\n%s\nwant:\n%s", i+1, got[i], want[i])
				}
			}
		})
	}
}

// clusterKinds are those of the corpus that have no namespace.
var clusterKinds = []string{
	"APIService", "ClusterIssuer", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "GatewayClass", "IngressClass", "IngressClassParams",
	"MutatingWebhookConfiguration", "Namespace", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
}

func TestCorpusIsSafeToApply(t *testing.T) {
	for _, target := range glob(t, 14, "apps/*", "clusters/*") {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			stdout, stderr, code := run(t, corpus, program, "build", target)
			objects, err := testkit.Objects(stdout)
			if code != 0 || err != nil || len(objects) == 0 {
				t.Fatalf("exit code %d, %v:\n%s", code, err, stderr)
			}
			for _, o := range objects {
				hook, _ := testkit.Lookup(map[string]any(o), "metadata", "annotations", "helm.sh/hook")
				_, hasNamespace := testkit.Lookup(map[string]any(o), "metadata", "namespace")
				if strings.Contains(testkit.Show(hook), "test") || !hasNamespace && !slices.Contains(clusterKinds, o["kind"].(string)) {
					t.Errorf("%s is a test hook, or has no namespace", o.Name())
				}
			}
			isUnstable := slices.Contains(unstableTargets, path.Base(target)) && target != "apps/podinfo"
			if isUnstable != strings.Contains(stderr, "unstable-output") || !isUnstable && strings.Count(stderr, "\n") > 1 {
				t.Errorf("the messages are:\n%s", stderr)
			}
		})
	}
}
