package testkit

import (
	"io"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"
)

// startGitServer serves the repositories in a directory with Git's own HTTP backend.
func startGitServer(ts *testscript.TestScript, args []string) {
	git, err := exec.LookPath("git")
	ts.Check(err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + ts.MkAbs(args[0]), "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(logged(ts.MkAbs("git.log"), args[1:], backend))
	ts.Defer(server.Close)
	ts.Setenv("GIT", server.Listener.Addr().String())
}
