package workspace_test

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

func TestReadsStayUnderTheRoot(t *testing.T) {
	dir := fixture.WriteFiles(t, map[string]string{"root/in.yaml": "in", "outside.yaml": "out"})
	root, outside, link := filepath.Join(dir, "root"), filepath.Join(dir, "outside.yaml"), filepath.Join(dir, "root", "link.yaml")
	if err := os.Symlink(outside, link); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		scope     workspace.Scope
		isAllowed bool
	}{
		"by default":          {workspace.Scope{Root: root}, false},
		"unrestricted":        {workspace.Scope{Root: root, Unrestricted: true}, true},
		"on the command line": {workspace.Scope{Root: root, AllowedPaths: []string{outside}}, true},
	} {
		for _, path := range []string{outside, link} {
			if data, err := new(workspace.Workspace).Reader(test.scope).ReadFile(path); (err == nil && string(data) == "out") != test.isAllowed {
				t.Errorf("%s: reading %s gave %q, %v", name, path, data, err)
			}
		}
	}
}

func TestRecordChangesWithWhatWasLookedAt(t *testing.T) {
	for changed, isNoticed := range map[string]bool{"read.yaml": true, "missing.yaml": true, "listed/new.yaml": true, "unread.yaml": false} {
		root := fixture.WriteFiles(t, map[string]string{"read.yaml": "a", "unread.yaml": "a", "listed/old.yaml": "a"})
		newReader := func() *workspace.Reader { return new(workspace.Workspace).Reader(workspace.Scope{Root: root}) }
		reader := newReader()
		_, readErr := reader.ReadFile(filepath.Join(root, "read.yaml"))
		_, listErr := reader.List(filepath.Join(root, "listed"))
		if _, err := reader.ReadFile(filepath.Join(root, "missing.yaml")); !errors.Is(err, fs.ErrNotExist) || readErr != nil || listErr != nil {
			t.Fatal(err, readErr, listErr)
		}
		inputs, digest := reader.Record()
		if err := os.WriteFile(filepath.Join(root, changed), []byte("b"), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := newReader().Replay(inputs) != digest; got != isNoticed {
			t.Errorf("a change to %s is noticed: %t, want %t", changed, got, isNoticed)
		}
	}
}

func TestDownloads(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("content"))
	}))
	defer server.Close()
	scope := workspace.Scope{Root: t.TempDir()}

	_, err := (&workspace.Workspace{Offline: true}).Reader(scope).Read(t.Context(), scope.Root, server.URL)
	fixture.WantError(t, err, "offline")

	shared := new(workspace.Workspace)
	for range 2 {
		reader := shared.Reader(scope)
		if content, err := reader.Read(t.Context(), scope.Root, server.URL); err != nil || string(content.Data) != "content" {
			t.Fatalf("got %q, %v", content.Data, err)
		}
		if reader.Repeatable() {
			t.Error("a render that downloads a URL counts as repeatable")
		}
	}
	if got := requests.Load(); got != 1 {
		t.Errorf("the server got %d requests, want 1", got)
	}
}
