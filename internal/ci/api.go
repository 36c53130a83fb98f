package ci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"gitops-build/internal/disk"
	"gitops-build/internal/host"
	"gitops-build/internal/httpclient"
)

// api is GitHub's API, with the job's token.
type api struct {
	client     *http.Client
	url, token string
	// graphQL is the address of the GraphQL API, or "".
	graphQL string
}

func newAPI(ctx context.Context) (api, error) {
	h := host.From(ctx)
	client, err := httpclient.NewClient(ctx, httpclient.TLS{})
	url := strings.TrimRight(cmp.Or(h.Getenv("GITHUB_API_URL"), "https://api.github.com"), "/")
	return api{client: client, url: url, token: h.Getenv("GITHUB_TOKEN"), graphQL: h.Getenv("GITHUB_GRAPHQL_URL")}, err
}

// call sends a request, with send as its JSON body unless that is nil, and decodes the answer.
func call[T any](ctx context.Context, a api, method, url string, send any) (answer T, header http.Header, err error) {
	if a.token == "" {
		return answer, nil, errors.New("GITHUB_TOKEN is not set")
	}
	var body []byte
	if send != nil {
		if body, err = json.Marshal(send); err != nil {
			return answer, nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return answer, nil, err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + a.token}, "Accept": {"application/vnd.github+json"},
		"Content-Type": {"application/json"}, "User-Agent": {"gitops-build"},
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return answer, nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return answer, nil, httpclient.StatusError{Code: resp.StatusCode}
	}
	data, err := disk.ReadAll(resp.Body)
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, &answer)
	}
	return answer, resp.Header, err
}
