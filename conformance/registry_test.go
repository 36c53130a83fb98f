//go:build conformance

package conformance

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

const registryConfig = `version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: %[1]s/data}}
auth: {htpasswd: {realm: test, path: %[1]s/htpasswd}}
http:
  addr: %[2]s
  tls: {certificate: %[1]s/ca.pem, key: %[1]s/key.pem}
`

// startDockerRegistry runs a real registry with TLS and the login user:sesame. It
// sets REGISTRY and CA, and has the other programs trust the certificate. A second one needs a name.
func startDockerRegistry(ts *testscript.TestScript, _ bool, args []string) {
	// A test server lends its certificate for 127.0.0.1, and a port that is free.
	lender := httptest.NewTLSServer(nil)
	address, dir := lender.Listener.Addr().String(), ts.MkAbs(".home/registry-"+strings.Join(args, ""))
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	ts.Check(err)
	ts.Check(os.MkdirAll(dir, 0o777))
	for name, data := range map[string][]byte{
		"ca.pem":      pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"key.pem":     pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"config.yaml": fmt.Appendf(nil, registryConfig, dir, address),
	} {
		ts.Check(os.WriteFile(dir+"/"+name, data, 0o600))
	}
	ts.Check(ts.Exec("htpasswd", "-Bbc", dir+"/htpasswd", "user", "sesame"))
	cmd := exec.Command("docker-registry", "serve", dir+"/config.yaml")
	ts.Check(cmd.Start())
	ts.Defer(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			ts.Check(conn.Close())
			break
		} else if time.Since(start) > time.Minute {
			ts.Fatalf("the registry does not start: %v", err)
		}
	}
	ts.Setenv("REGISTRY", address)
	ts.Setenv("CA", dir+"/ca.pem")
	ts.Setenv("SSL_CERT_FILE", dir+"/ca.pem")
}
