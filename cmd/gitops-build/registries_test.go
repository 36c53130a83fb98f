package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gitops-build/internal/testkit"
	"gitops-build/internal/testkit/signingkey"
)

// quirkyRegistry starts a registry that quirk may answer for. It returns the address of a repository in it.
func quirkyRegistry(t *testing.T, quirk func(w http.ResponseWriter, r *http.Request, registry http.Handler) (isAnswered bool)) string {
	t.Helper()
	registry := testkit.Registry(false)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !quirk(w, r, registry) {
			registry.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return "oci://" + server.Listener.Addr().String() + "/app"
}

func TestPushMeetsTheQuirksOfRealRegistries(t *testing.T) {
	answer := func(method, path string, status int, body string) func(http.ResponseWriter, *http.Request, http.Handler) bool {
		return func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
			isMatch := regexp.MustCompile(method).MatchString(r.Method) && regexp.MustCompile(path).MatchString(r.URL.Path)
			if isMatch {
				http.Error(w, body, status)
			}
			return isMatch
		}
	}
	for name, c := range map[string]struct {
		quirk    func(http.ResponseWriter, *http.Request, http.Handler) bool
		isSigned bool
		// refusal is what the error must say, or "" if the push must succeed.
		refusal string
	}{
		"406 for referrers":            {answer("GET", "/referrers/", http.StatusNotAcceptable, ""), true, ""},
		"no manifest by digest":        {answer("GET|HEAD", "/manifests/sha256:", http.StatusNotFound, ""), false, ""},
		"the signature's tag is lost":  {answer("GET|HEAD", "/manifests/sha256-", http.StatusNotFound, ""), true, "took the signature, and does not serve it"},
		"the tag is taken and ignored": {answer("PUT", "/manifests/latest", http.StatusCreated, ""), false, "took the tag, and does not serve it"},
		"a message of its own": {
			answer("PUT", "/manifests/", http.StatusForbidden, `{"errors": [{"code": "DENIED", "message": "the quota is used up"}]}`), false, "DENIED: the quota is used up",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, url := newSandbox(t), quirkyRegistry(t, c.quirk)
			w.check(signingkey.Write(w.path("cosign"), ""))
			w.write("a.yaml", namespace("a"))
			args := []string{"push", "a.yaml", "--to", url}
			if c.isSigned {
				args = append(args, "--sign-key", "cosign.key")
			}
			if o := w.run(args...); (o.code == exitOK) != (c.refusal == "") || !strings.Contains(o.stderr, c.refusal) {
				t.Fatalf("exit code %d:\n%s", o.code, o.stderr)
			}
			if o := w.run("pull", url, "--key", "cosign.pub"); c.isSigned && (o.code == exitOK) != (c.refusal == "") {
				t.Errorf("pull has the exit code %d:\n%s", o.code, o.stderr)
			}
		})
	}
}

func TestARefusedPullIsTriedAnonymously(t *testing.T) {
	w := newSandbox(t)
	url := quirkyRegistry(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		_, password, hasLogin := r.BasicAuth()
		switch {
		case r.URL.Path == "/token" && hasLogin && password != "good":
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/token":
			fmt.Fprintf(w, `{"token": "%t"}`, hasLogin)
		case r.Header.Get("Authorization") == "Bearer true", r.Header.Get("Authorization") == "Bearer false" && r.Method != http.MethodPut:
			return false
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	})
	w.write("a.yaml", namespace("a"))
	w.must(testkit.Program, "push", "a.yaml", "--to", url, "--creds", "user:good")
	w.must(testkit.Program, "pull", url, "--creds", "user:expired")
	// A stranger's 404 must not pass for a tag that does not exist yet.
	if o := w.run("diff", "a.yaml", "--base", url+":other", "--creds", "user:expired"); o.code != exitFailed || !strings.Contains(o.stderr, "does not exist yet") {
		t.Errorf("exit code %d:\n%s", o.code, o.stderr)
	}
}

func TestHistoryReadsEveryPageOfTags(t *testing.T) {
	tags := []string{"a", "b", "c"}
	w := newSandbox(t)
	url := quirkyRegistry(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if !strings.HasSuffix(r.URL.Path, "/tags/list") {
			return false
		}
		next := slices.Index(tags, r.FormValue("last")) + 1
		if next < len(tags)-1 {
			w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s>; rel="next"`, r.URL.Path, tags[next]))
		}
		fmt.Fprintf(w, `{"tags": [%q]}`, tags[next])
		return true
	})
	for _, tag := range tags {
		w.write("a.yaml", namespace(tag))
		w.must(testkit.Program, "push", "a.yaml", "--to", url+":"+tag)
	}
	if table := w.must(testkit.Program, "history", url); strings.Count(table, "sha256:") != len(tags) {
		t.Errorf("want %d artifacts:\n%s", len(tags), table)
	}
}

func TestPromoteWritesTheFallbackTagOnce(t *testing.T) {
	t.Parallel()
	w := newSandbox(t)
	var isSet sync.Map
	url := quirkyRegistry(t, func(rw http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/manifests/") {
			return false
		}
		// The registry has immutable tags, and claims a referrers API that it lacks.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"subject"`)) {
			rw.Header().Set("OCI-Subject", "sha256:"+strings.Repeat("0", 64))
		}
		_, exists := isSet.LoadOrStore(r.URL.Path, true)
		isRefused := exists && !strings.Contains(r.URL.Path, "sha256:")
		if isRefused {
			http.Error(rw, `{"errors": [{"code": "TAG_INVALID"}]}`, http.StatusBadRequest)
		}
		return isRefused
	})
	w.write("a.yaml", namespace("a"))
	keys := []string{"one", "two", "three"}
	for _, key := range keys {
		w.check(signingkey.Write(w.path(key), ""))
		w.must(testkit.Program, "push", "a.yaml", "--to", "oci-layout://staging", "--sign-key", key+".key")
	}
	// A rerun has nothing to write.
	for range 2 {
		w.must(testkit.Program, "promote", "oci-layout://staging", "--to", url+":v1")
	}
	for _, key := range keys {
		w.must(testkit.Program, "pull", url+":v1", "--key", key+".pub")
	}
}

func TestARegistryThatWillNotServeIsNotWaitedFor(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"has stopped answering": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"rate limit ends": func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Retry-After", "21600")
			rw.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := newSandbox(t)
			var requests atomic.Int32
			url := quirkyRegistry(t, func(rw http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				requests.Add(1)
				answer(rw, r)
				return true
			})
			h := testkit.Host(w.dir, w.env)
			h.Patience = 500 * time.Millisecond
			got, err := testkit.Execute(execute).Run(t.Context(), h, "pull", url)
			if err != nil || got.Code != 2 || !strings.Contains(got.Stderr, want) || requests.Load() > 2 {
				t.Errorf("after %d requests: %v, %+v", requests.Load(), err, got)
			}
		})
	}
}
