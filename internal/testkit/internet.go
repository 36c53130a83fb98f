package testkit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// acrToken is an unsigned JWT that expires in 2100.
const acrToken = "eyJhbGciOiJub25lIn0.eyJleHAiOjQxMDI0NDQ4MDB9."

// hostedRegistries gives the login that each stand-in for a hosted registry wants.
var hostedRegistries = map[string]string{
	"123456789012.dkr.ecr.eu-west-1.amazonaws.com": "AWS:from-aws",
	"europe-docker.pkg.dev":                        "oauth2accesstoken:from-gcp",
	"acme.azurecr.io":                              "00000000-0000-0000-0000-000000000000:" + acrToken,
	"ghcr.io":                                      "x-access-token:from-github",
}

// tokenServices gives the answer of each stand-in for a cloud's token service.
var tokenServices = map[string]string{
	"api.ecr.eu-west-1.amazonaws.com/": `{"authorizationData": [{"expiresAt": 4102444800, "authorizationToken": "` + base64.StdEncoding.EncodeToString([]byte("AWS:from-aws")) + `"}]}`,
	"oauth2.googleapis.com/token":      `{"access_token": "from-gcp", "expires_in": 3600}`,
	"acme.azurecr.io/oauth2/exchange":  `{"refresh_token": "` + acrToken + `"}`,
}

// startInternet answers for hosted registries and their token services, as a proxy that never leaves loopback.
// It turns off each cloud's lookup of its metadata service.
func startInternet(ts *testscript.TestScript, _ []string) {
	mux, hosts := http.NewServeMux(), []string{"api.ecr.eu-west-1.amazonaws.com", "oauth2.googleapis.com"}
	for host, login := range hostedRegistries {
		mux.Handle(host+"/", logged(ts.MkAbs("registry.log"), []string{login}, Registry(false)))
		hosts = append(hosts, host)
	}
	for pattern, answer := range tokenServices {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, answer)
		})
	}
	server := httptest.NewUnstartedServer(mux)
	server.Config.ErrorLog, server.TLS = log.New(io.Discard, "", 0), &tls.Config{Certificates: []tls.Certificate{trustedCertificate(ts, hosts)}}
	server.StartTLS()
	ts.Defer(server.Close)
	proxy := httptest.NewServer(tunnelTo(server.Listener.Addr().String()))
	ts.Defer(proxy.Close)
	for name, value := range map[string]string{
		"HTTPS_PROXY": proxy.URL, "HTTP_PROXY": proxy.URL,
		"AWS_EC2_METADATA_DISABLED": "true", "GCE_METADATA_HOST": proxy.Listener.Addr().String(), "AZURE_TOKEN_CREDENTIALS": "AzureCLICredential",
	} {
		ts.Setenv(name, value)
	}
}

// tunnelTo is a proxy that connects every client to one address, whatever it asks for.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(client, server) // Either side may end the connection.
			_ = client.Close()
		}()
		_, _ = io.Copy(server, client)
	}
}

// trustedCertificate makes a certificate for some hosts, and has the script's programs trust it.
func trustedCertificate(ts *testscript.TestScript, hosts []string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ts.Check(err)
	template := &x509.Certificate{DNSNames: hosts, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	ts.Check(err)
	ts.Setenv("SSL_CERT_FILE", ts.MkAbs(".home/internet.pem"))
	ts.Check(os.WriteFile(ts.Getenv("SSL_CERT_FILE"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o666))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}
