package testkit

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/rogpeppe/go-internal/testscript"
)

// Registry returns a registry that lives in memory.
func Registry(referrers bool) http.Handler {
	return registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(referrers))
}

// logged appends each request to a file, and asks for the login among args, if there is one.
func logged(path string, args []string, next http.Handler) http.Handler {
	login := slices.IndexFunc(args, func(arg string) bool { return strings.Contains(arg, ":") })
	var mu sync.Mutex
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
			fmt.Fprintln(file, r.Method, r.URL.Path)
			_ = file.Close()
		}
		mu.Unlock()
		if user, password, _ := r.BasicAuth(); login >= 0 && user+":"+password != args[login] {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func startRegistry(ts *testscript.TestScript, args []string) {
	server := httptest.NewServer(logged(ts.MkAbs("registry.log"), args, Registry(slices.Contains(args, "referrers"))))
	ts.Defer(server.Close)
	ts.Setenv("REGISTRY", server.Listener.Addr().String())
}

func serve(ts *testscript.TestScript, args []string) {
	server := httptest.NewUnstartedServer(logged(ts.MkAbs("serve.log"), args[1:], http.FileServer(http.Dir(ts.MkAbs(args[0])))))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	ts.Defer(server.Close)
	ts.Setenv("URL", server.URL)
	ts.Setenv("CA", ts.MkAbs(".home/ca.pem"))
	ts.Check(os.WriteFile(ts.Getenv("CA"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o666))
}
