//go:build conformance

package conformance

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"gitops-build/internal/testkit/fixture"
)

const kubeconfig = `{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: cert.pem}}],
  users: [{name: test, user: {token: sesame}}],
  contexts: [{name: test, context: {cluster: test, user: test}}]}`

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// startDaemon runs a program until the test ends.
func startDaemon(t *testing.T, dir, name string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(dir, name+".log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
}

// startAPIServer starts a kube-apiserver with its default APIs on loopback, and returns the path of a kubeconfig.
func startAPIServer(t *testing.T, name string) string {
	t.Helper()
	// A test server lends its certificate for 127.0.0.1, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	port, etcd := freePort(t), "http://127.0.0.1:"+freePort(t)
	dir := fixture.WriteFiles(t, map[string]string{
		"cert.pem":   string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		"key.pem":    string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"tokens.csv": "sesame,admin,admin,system:masters\n",
		"kubeconfig": fmt.Sprintf(kubeconfig, port),
	})
	startDaemon(t, dir, "etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", "http://127.0.0.1:"+freePort(t))
	startDaemon(t, dir, name, "--etcd-servers", etcd, "--secure-port", port, "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1",
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24", "--token-auth-file", "tokens.csv",
		"--authorization-mode", "RBAC", "--allow-privileged",
		"--tls-cert-file", "cert.pem", "--tls-private-key-file", "key.pem",
		"--service-account-key-file", "key.pem", "--service-account-signing-key-file", "key.pem", "--service-account-issuer", "test")

	ready, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://127.0.0.1:"+port+"/readyz", nil)
	ready.Header.Set("Authorization", "Bearer sesame")
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(200 * time.Millisecond) {
		if response, err := lender.Client().Do(ready); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return filepath.Join(dir, "kubeconfig")
		}
	}
	log, _ := os.ReadFile(filepath.Join(dir, name+".log"))
	t.Fatalf("%s does not start:\n%s", name, log)
	return ""
}

func TestCapabilitiesEqualThoseOfACluster(t *testing.T) {
	chart := fixture.WriteArchive(t, `
-- Chart.yaml --
{apiVersion: v2, name: apis, version: 1.0.0}
-- templates/apis.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: apis}
data:
  apis: |
    {{- range sortAlpha .Capabilities.APIVersions }}
    - {{ . }}
    {{- end }}
`)
	list := func(output string) []byte { return []byte(regexp.MustCompile(`(?m)(^    - .*\n)+`).FindString(output)) }
	for _, server := range []string{"kube-apiserver", "kube-apiserver-old"} {
		t.Run(server, func(t *testing.T) {
			version := regexp.MustCompile(`1\.\d+\.\d+`).FindString(must(t, "", server, "--version"))
			want := list(must(t, chart, "helm", "template", ".", "--validate", "--kubeconfig", startAPIServer(t, server)))
			got := list(must(t, chart, program, "build", ".", "--kube-version", version))
			if differences := diff.Diff(server+" "+version, want, "ours", got); len(want) == 0 || differences != nil {
				t.Errorf("the lists differ:\n%s", differences)
			}
		})
	}
}
