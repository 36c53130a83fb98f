package httpclient

import (
	"net/http"
	"testing"
	"time"
)

func TestRetryHonoursRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "86400": maxRetryAfter} {
		resp := &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {header}}}
		if got, err := (policy{time.Second}).Retry(0, resp, nil); got != want || err != nil {
			t.Errorf("after Retry-After: %s, waits %s, %v", header, got, err)
		}
	}
}
