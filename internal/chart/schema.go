package chart

import (
	"context"
	"net/url"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

// Schema downloads a document that a values schema refers to. The chart chooses the address, so it is never a file,
// it gets no credentials, and plain HTTP reaches only this machine.
func (s *Source) Schema(ctx context.Context, address string) ([]byte, error) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Scheme != "https" && (parsed.Scheme != "http" || !httpclient.IsLoopback(parsed.Host)):
		return nil, fault.Errorf("only an https address is followed").
			WithFix("copy the definitions into the chart's values.schema.json")
	case s.Offline:
		return nil, fault.Errorf("--offline forbids a download").WithFix("run without --offline to check them")
	}
	return s.schemas.Do(address, func() ([]byte, error) {
		client, err := httpclient.NewClient(ctx, httpclient.TLS{CAFiles: s.CAFiles})
		if err != nil {
			return nil, err
		}
		return httpclient.Get(ctx, client, httpclient.Request{URL: address})
	})
}
