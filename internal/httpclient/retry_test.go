package httpclient

import (
	"net/http"
	"testing"
	"time"
)

func TestRetryHonoursRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "120": maxWait, "121": -1, "86400": -1} {
		resp := &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {header}}}
		if got, err := (&policy{firstWait: time.Second}).Retry(0, resp, nil); got != want || err != nil {
			t.Errorf("after Retry-After: %s, waits %s, %v", header, got, err)
		}
	}
}
