package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/testkit"
	"gitops-build/internal/testkit/signingkey"
)

func namespace(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", name)
}

// faultyProxy stands before a registry, and fails one request of a push.
type faultyProxy struct {
	registry http.Handler
	fail     http.HandlerFunc
	// at is the number of the request that fails. With isFatal all later ones are refused.
	at      int64
	isFatal bool
	count   atomic.Int64
}

func (p *faultyProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch n := p.count.Add(1); {
	case n == p.at:
		p.fail(w, r)
	case n > p.at && p.isFatal:
		w.WriteHeader(http.StatusBadRequest)
	default:
		p.registry.ServeHTTP(w, r)
	}
}

func TestPushAndPromoteSurviveEachFailedRequest(t *testing.T) {
	status := func(code int) func(http.Handler) http.HandlerFunc {
		return func(http.Handler) http.HandlerFunc {
			return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
		}
	}
	// The registry does the work, and the answer is lost.
	cut := func(registry http.Handler) http.HandlerFunc {
		return func(_ http.ResponseWriter, r *http.Request) {
			registry.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
	}
	for name, c := range map[string]struct {
		fault   func(http.Handler) http.HandlerFunc
		isFatal bool
	}{
		"500, then recovery": {status(http.StatusInternalServerError), false},
		"429, then refusal":  {status(http.StatusTooManyRequests), true},
		"cut, then refusal":  {cut, true},
	} {
		for _, command := range []string{"push", "promote"} {
			t.Run(command+", "+name, func(t *testing.T) {
				t.Parallel()
				w := newSandbox(t)
				w.check(signingkey.Write(w.path("cosign"), ""))
				for _, version := range []string{"old", "new"} {
					w.write(version+".yaml", namespace(version))
					w.must(testkit.Program, "push", version+".yaml", "--to", "oci-layout://source:"+version, "--sign-key", "cosign.key")
				}
				for at := int64(1); ; at++ {
					proxy := &faultyProxy{registry: testkit.Registry(false), at: at, isFatal: c.isFatal}
					proxy.fail = c.fault(proxy.registry)
					if checkFaultyPush(w, proxy, command); proxy.count.Load() < at {
						if at < 10 {
							t.Fatalf("it made only %d requests", at-1)
						}
						return
					}
				}
			})
		}
	}
}

func checkFaultyPush(w sandbox, proxy *faultyProxy, command string) {
	direct, faulty := httptest.NewServer(proxy.registry), httptest.NewServer(proxy)
	defer direct.Close()
	defer faulty.Close()
	url := func(server *httptest.Server) string { return "oci://" + server.Listener.Addr().String() + "/app" }
	push := func(version string, server *httptest.Server) outcome {
		if command == "promote" {
			return w.run("promote", "oci-layout://source:"+version, "--to", url(server), "--tag", "latest,stable")
		}
		return w.run("push", version+".yaml", "--to", url(server), "--tag", "latest,stable", "--sign-key", "cosign.key")
	}
	checkTags := func(mustBeNew bool) {
		for _, tag := range []string{"latest", "stable"} {
			pulled := w.must(testkit.Program, "pull", url(direct)+":"+tag, "--key", "cosign.pub")
			if !strings.Contains(pulled, "name: new") && (mustBeNew || !strings.Contains(pulled, "name: old")) {
				w.Fatalf("after request %d failed, %s holds:\n%s", proxy.at, tag, pulled)
			}
		}
	}
	if o := push("old", direct); o.code != exitOK {
		w.Fatal(o.stderr)
	}
	o := push("new", faulty)
	if checkTags(o.code == exitOK); o.code == exitOK {
		return
	}
	if !proxy.isFatal {
		w.Fatalf("request %d was not retried:\n%s", proxy.at, o.stderr)
	}
	if o := push("new", direct); o.code != exitOK {
		w.Fatalf("after request %d failed, the rerun fails:\n%s", proxy.at, o.stderr)
	}
	checkTags(true)
}

func TestFluxObjectsFitFluxTypes(t *testing.T) {
	w := newSandbox(t)
	w.write("app.yaml", namespace("app"))
	repository, kustomization, _ := strings.Cut(w.must(testkit.Program, "flux", "app.yaml", "--to", "oci://example.com/app", "--semver", "1.x",
		"--sign-key", "cosign.key", "--decryption-secret", "keys", "--pull-secret", "login", "--timeout", "1m", "--wait", "--target-namespace", "a",
		"--service-account", "b", "--kubeconfig-secret", "c", "--depends-on", "d/e", "--insecure-registry"), "---\n")
	var r sourcev1.OCIRepository
	var k kustomizev1.Kustomization
	w.check(yaml.UnmarshalStrict([]byte(repository), &r))
	w.check(yaml.UnmarshalStrict([]byte(kustomization), &k))
	if k.Spec.SourceRef.Name != r.Name || k.Spec.SourceRef.Kind != r.Kind || r.Spec.Reference.SemVer != "1.x" || !r.Spec.Insecure {
		t.Errorf("the objects do not fit each other or the flags:\n%s---\n%s", repository, kustomization)
	}
}
