package testkit

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"
)

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Login string `json:"login"`
		Type  string `json:"type"`
	} `json:"user"`
}

// authors holds who each token that may write is. Only a person's token may ask for /user.
var authors = map[string]string{"write": "github-actions[bot]", "app": "deployer[bot]", "person": "someone"}

func authorOf(r *http.Request) string {
	return authors[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
}

// gitHub stands in for the comments of pull request 7 in acme/config. It starts
// with more than a page of them. With the argument "busy", it answers the first write with a secondary rate limit.
type gitHub struct {
	mu       sync.Mutex
	comments []comment
	// file gets the comments that are not the first ones.
	file   string
	isBusy bool
}

const otherComments = 130

func startGitHub(ts *testscript.TestScript, args []string) {
	g := &gitHub{file: ts.MkAbs("comments.log"), isBusy: slices.Contains(args, "busy")}
	for id := range otherComments {
		g.comments = append(g.comments, comment{ID: id + 1, Body: "Looks good."})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/repos/acme/config/issues/7/comments", g.list)
	mux.HandleFunc("POST /api/repos/acme/config/issues/7/comments", g.write)
	mux.HandleFunc("PATCH /api/repos/acme/config/issues/comments/{id}", g.write)
	mux.HandleFunc("GET /api/user", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(authorOf(r), "[bot]") {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `{"login": %q}`, authorOf(r))
	})
	mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"data": {"viewer": {"login": %q}}}`, authorOf(r))
	})
	server := httptest.NewServer(logged(ts.MkAbs("github.log"), nil, mux))
	ts.Defer(server.Close)
	ts.Setenv("GITHUB_API_URL", server.URL+"/api")
	ts.Setenv("GITHUB_GRAPHQL_URL", server.URL+"/api/graphql")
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
	case g.isBusy:
		g.isBusy = false
		w.Header().Set("Retry-After", "0")
		fallthrough
	case authorOf(r) == "":
		w.WriteHeader(http.StatusForbidden)
		return
	case json.NewDecoder(r.Body).Decode(&c) != nil || utf8.RuneCountInString(c.Body) > 65536:
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	c.User.Login, c.User.Type = authorOf(r), "User"
	if strings.HasSuffix(c.User.Login, "[bot]") {
		c.User.Type = "Bot"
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
