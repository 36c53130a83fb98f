package httpclient_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gitops-build/internal/host"
	"gitops-build/internal/httpclient"
)

func TestAHostThatStallsGetsOneMoreTry(t *testing.T) {
	for name, test := range map[string]struct {
		// The server stalls for its first requests, after it has sent start.
		stalls int32
		start  string
	}{
		"once, before the header": {1, ""}, "once, in the body": {1, "he"},
		"always, before the header": {99, ""}, "always, in the body": {99, "he"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) > test.stalls {
					_, _ = w.Write([]byte("hello"))
					return
				}
				if test.start != "" {
					_, _ = w.Write([]byte(test.start))
					_ = http.NewResponseController(w).Flush()
				}
				<-r.Context().Done()
			}))
			defer server.Close()
			h := host.Process()
			h.Backoff = time.Millisecond
			h.Patience = 500 * time.Millisecond
			ctx := host.With(t.Context(), h)
			get := func() ([]byte, error) {
				client, _ := httpclient.NewClient(ctx, httpclient.TLS{})
				return httpclient.Get(ctx, client, httpclient.Request{URL: server.URL})
			}
			data, err := get()
			if test.stalls == 1 {
				if string(data) != "hello" {
					t.Errorf("got %q, %v", data, err)
				}
				return
			}
			// Another client of the run does not wait for the same host again.
			_, err = get()
			if err == nil || !strings.Contains(err.Error(), "has stopped answering") || requests.Load() != 2 {
				t.Errorf("after %d requests: %v", requests.Load(), err)
			}
		})
	}
}

func TestAWriteIsWaitedForAndNotSentAgain(t *testing.T) {
	h := host.Process()
	h.Patience = 500 * time.Millisecond
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	client, _ := httpclient.NewClient(host.With(t.Context(), h), httpclient.TLS{})
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, server.URL, strings.NewReader("blob"))
	resp, err := client.Do(req)
	if err == nil {
		_ = resp.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "has stopped answering") || requests.Load() != 1 {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}
