package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"gitops-build/internal/testkit"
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
			w.check(testkit.WriteSigningKey(w.path("cosign"), ""))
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

func TestConcurrentPushesToALayoutLoseNothing(t *testing.T) {
	const pushes = 8
	w := newSandbox(t)
	w.env = append(w.env, "OWN_PROCESS=1")
	var all sync.WaitGroup
	for i := range pushes {
		name := fmt.Sprint("n", i)
		w.write(name+".yaml", namespace(name))
		all.Go(func() {
			if o := w.run("push", name+".yaml", "--to", "oci-layout://out:"+name); o.code != exitOK {
				t.Error(o.stderr)
			}
		})
	}
	all.Wait()
	var history struct{ Artifacts []struct{ Tags []string } }
	w.check(json.Unmarshal([]byte(w.must(testkit.Program, "history", "oci-layout://out", "--format", "json")), &history))
	if len(history.Artifacts) != pushes || slices.ContainsFunc(history.Artifacts, func(a struct{ Tags []string }) bool { return len(a.Tags) != 1 }) {
		t.Errorf("want %d artifacts with a tag each, got %v", pushes, history.Artifacts)
	}
}
