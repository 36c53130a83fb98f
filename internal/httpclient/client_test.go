package httpclient_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"gitops-build/internal/host"
	"gitops-build/internal/httpclient"
)

func get(t *testing.T, handler http.HandlerFunc) (string, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	h := host.Process()
	h.Backoff = time.Millisecond
	ctx := host.With(t.Context(), h)
	client, err := httpclient.NewClient(ctx, httpclient.TLS{})
	if err != nil {
		t.Fatal(err)
	}
	request := httpclient.Request{URL: server.URL, Login: url.UserPassword("user", "sesame")}
	data, err := httpclient.Get(ctx, client, request)
	return string(data), err
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "login %q", r.Header.Get("Authorization"))
	}))
	defer other.Close()
	got, err := get(t, func(w http.ResponseWriter, r *http.Request) {
		if _, _, ok := r.BasicAuth(); ok {
			http.Redirect(w, r, other.URL, http.StatusFound)
		}
	})
	if got != `login ""` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBusyServersAndCutBodiesAreRetried(t *testing.T) {
	var requests atomic.Int64
	got, err := get(t, func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		default:
			fmt.Fprint(w, "whole")
		}
	})
	if got != "whole" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestADefaultPortNamesTheSameHost(t *testing.T) {
	first := &url.URL{Scheme: "https", Host: "charts.example.com"}
	for host, want := range map[string]bool{"charts.example.com:443": true, "Charts.example.com": true, "charts.example.com:80": false, "example.com": false} {
		if got := httpclient.SameHost(first, &url.URL{Scheme: "https", Host: host}); got != want {
			t.Errorf("%s: got %t", host, got)
		}
	}
}
