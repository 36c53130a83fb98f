package ci

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/report"
)

type comment struct {
	ID   int64  `json:"id,omitempty"`
	Body string `json:"body"`
}

// Comment keeps one comment with the report on the event's pull request. key
// tells this step's comment from those of others. Other events get none.
func Comment(ctx context.Context, run report.Run, key string) error {
	number := ReadEvent().PullRequest.Number
	if number == 0 {
		return nil
	}
	client, err := httpclient.NewClient(httpclient.TLS{})
	if err != nil {
		return err
	}
	a := api{client: client, token: os.Getenv("GITHUB_TOKEN"), issues: fmt.Sprintf("%s/repos/%s/issues",
		strings.TrimRight(cmp.Or(os.Getenv("GITHUB_API_URL"), "https://api.github.com"), "/"), os.Getenv("GITHUB_REPOSITORY"))}
	marker := fmt.Sprintf("<!-- gitops-build %.8x -->\n", sha256.Sum256([]byte(key)))
	wanted := comment{Body: marker + report.Markdown(run, report.CommentLimit-len(marker))}
	old, err := a.find(ctx, number, marker)
	switch {
	case err != nil:
	case old.ID == 0:
		_, err = a.call(ctx, http.MethodPost, fmt.Sprintf("/%d/comments", number), &wanted, nil)
	case old.Body != wanted.Body:
		_, err = a.call(ctx, http.MethodPatch, fmt.Sprintf("/comments/%d", old.ID), &wanted, nil)
	}
	if err != nil {
		return fault.Errorf("cannot comment on the pull request: %w", httpclient.Explain(err)).
			WithFix("grant `pull-requests: write`; a fork's token is read-only, and its report is in the job's summary")
	}
	return nil
}

// api is the part of GitHub's API that is about one repository's issues.
type api struct {
	client        *http.Client
	issues, token string
}

const pageSize = 100

func (a api) find(ctx context.Context, number int, marker string) (comment, error) {
	for page := 1; ; page++ {
		var comments []comment
		header, err := a.call(ctx, http.MethodGet, fmt.Sprintf("/%d/comments?per_page=%d&page=%d", number, pageSize, page), nil, &comments)
		if err != nil {
			return comment{}, err
		}
		for _, c := range comments {
			if strings.HasPrefix(c.Body, strings.TrimSpace(marker)) {
				return c, nil
			}
		}
		if len(comments) == 0 || len(comments) < pageSize && !strings.Contains(header.Get("Link"), `rel="next"`) {
			return comment{}, nil
		}
	}
}

func (a api) call(ctx context.Context, method, path string, send *comment, receive *[]comment) (http.Header, error) {
	if a.token == "" {
		return nil, errors.New("GITHUB_TOKEN is not set")
	}
	var body []byte
	if send != nil {
		body, _ = json.Marshal(send) // It holds only a string.
	}
	req, err := http.NewRequestWithContext(ctx, method, a.issues+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + a.token}, "Accept": {"application/vnd.github+json"},
		"Content-Type": {"application/json"}, "User-Agent": {"gitops-build"},
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, httpclient.StatusError{Code: resp.StatusCode}
	}
	data, err := disk.ReadAll(resp.Body)
	if err == nil && receive != nil {
		err = json.Unmarshal(data, receive)
	}
	return resp.Header, err
}
