package testkit

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"
)

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
}

// gitHub stands in for the comments of pull request 7 in acme/config. It starts
// with more than a page of them, and takes writes from the token "write" only.
type gitHub struct {
	mu       sync.Mutex
	comments []comment
	// file gets the comments that are not the first ones.
	file string
}

const otherComments = 130

func startGitHub(ts *testscript.TestScript, _ []string) {
	g := &gitHub{file: ts.MkAbs("comments.log")}
	for id := range otherComments {
		g.comments = append(g.comments, comment{ID: id + 1, Body: "Looks good."})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/repos/acme/config/issues/7/comments", g.list)
	mux.HandleFunc("POST /api/repos/acme/config/issues/7/comments", g.write)
	mux.HandleFunc("PATCH /api/repos/acme/config/issues/comments/{id}", g.write)
	server := httptest.NewServer(logged(ts.MkAbs("github.log"), nil, mux))
	ts.Defer(server.Close)
	ts.Setenv("GITHUB_API_URL", server.URL+"/api")
}

func (g *gitHub) list(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	if page*size < len(g.comments) {
		w.Header().Set("Link", fmt.Sprintf(`<?page=%d>; rel="next"`, page+1))
	}
	_ = json.NewEncoder(w).Encode(g.comments[min((page-1)*size, len(g.comments)):min(page*size, len(g.comments))])
}

func (g *gitHub) write(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var c comment
	switch {
	case r.Header.Get("Authorization") != "Bearer write":
		w.WriteHeader(http.StatusForbidden)
		return
	case json.NewDecoder(r.Body).Decode(&c) != nil || utf8.RuneCountInString(c.Body) > 65536:
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	if c.ID, _ = strconv.Atoi(r.PathValue("id")); c.ID == 0 {
		c.ID = len(g.comments) + 1
		g.comments = append(g.comments, c)
	}
	g.comments[c.ID-1] = c
	data, _ := json.Marshal(g.comments[otherComments:])
	if os.WriteFile(g.file, data, 0o666) != nil {
		w.WriteHeader(http.StatusInternalServerError)
	}
}
