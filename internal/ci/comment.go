package ci

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/report"
)

type comment struct {
	ID   int64  `json:"id,omitempty"`
	Body string `json:"body"`
	User user   `json:"user,omitzero"`
}

type user struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

// Comment keeps one comment with the report on the event's pull request. key
// tells this step's comment from those of others. Other events get none.
func Comment(ctx context.Context, run report.Run, key string) error {
	h := host.From(ctx)
	number := ReadEvent(h).PullRequest.Number
	if number == 0 {
		return nil
	}
	a, err := newAPI(ctx)
	if err != nil {
		return err
	}
	issues := a.url + "/repos/" + h.Getenv("GITHUB_REPOSITORY") + "/issues"
	comments := fmt.Sprintf("%s/%d/comments", issues, number)
	marker := fmt.Sprintf("<!-- gitops-build %.8x -->", sha256.Sum256([]byte(key)))
	wanted := comment{Body: marker + "\n" + report.Markdown(run, report.CommentLimit-len(marker)-1)}
	old, err := a.findOwn(ctx, comments, marker)
	switch {
	case err != nil:
	case old.ID == 0:
		_, _, err = call[struct{}](ctx, a, http.MethodPost, comments, wanted)
	case old.Body != wanted.Body:
		_, _, err = call[struct{}](ctx, a, http.MethodPatch, fmt.Sprintf("%s/comments/%d", issues, old.ID), wanted)
	}
	if err != nil {
		return fault.Errorf("cannot comment on the pull request: %w", httpclient.Explain(err)).
			WithFix("grant `pull-requests: write`; a fork's token is read-only, and its report is in the job's summary")
	}
	return nil
}

const pageSize = 100

// findOwn returns our token's comment with a marker, or the zero comment. Anyone can write the
// marker, and could edit a report that we wrote into their comment.
func (a api) findOwn(ctx context.Context, url, marker string) (comment, error) {
	for page := 1; ; page++ {
		comments, header, err := call[[]comment](ctx, a, http.MethodGet, fmt.Sprintf("%s?per_page=%d&page=%d", url, pageSize, page), nil)
		if err != nil {
			return comment{}, err
		}
		for _, c := range comments {
			if strings.HasPrefix(c.Body, marker) && a.isOwn(ctx, c.User) {
				return c, nil
			}
		}
		if len(comments) == 0 || len(comments) < pageSize && !strings.Contains(header.Get("Link"), `rel="next"`) {
			return comment{}, nil
		}
	}
}

// actionsBot is the author of what a job's own token writes.
const actionsBot = "github-actions[bot]"

// isOwn reports whether our token writes as author. If GitHub does not say, the token is taken for the job's own.
func (a api) isOwn(ctx context.Context, author user) bool {
	if me, _, err := call[user](ctx, a, http.MethodGet, a.url+"/user", nil); err == nil && me.Login != "" {
		return me.Login == author.Login
	}
	// The token of a job or an app may not ask for /user, but GraphQL knows who it is.
	if a.graphQL != "" && author.Type == "Bot" {
		type viewer struct{ Data struct{ Viewer user } }
		me, _, err := call[viewer](ctx, a, http.MethodPost, a.graphQL, map[string]string{"query": "{viewer{login}}"})
		if login := me.Data.Viewer.Login; err == nil && login != "" {
			return strings.TrimSuffix(login, "[bot]")+"[bot]" == author.Login
		}
	}
	return cmp.Or(author.Login, actionsBot) == actionsBot
}
