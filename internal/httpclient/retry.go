package httpclient

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gitops-build/internal/host"
)

const (
	maxRetries = 4
	// maxWait limits all the waits of one request. A server that asks for more gets no further try.
	maxWait = 2 * time.Minute
)

// policy retries 408, 429, 5xx and broken connections. GitHub's secondary rate limit is a 403 with Retry-After.
// It serves one request.
type policy struct{ firstWait, waited time.Duration }

// Retry returns how long to wait, or -1 to give up.
func (p *policy) Retry(attempt int, resp *http.Response, err error) (time.Duration, error) {
	switch {
	case attempt >= maxRetries:
		return -1, nil
	case err != nil && isTransient(err):
		return p.backoff(attempt), nil
	case err == nil && (isBusy(resp.StatusCode) || resp.StatusCode == http.StatusForbidden && resp.Header.Get("Retry-After") != ""):
		wait := max(p.backoff(attempt), retryAfter(resp))
		if wait <= maxWait-p.waited {
			p.waited += wait
			return wait, nil
		}
	}
	return -1, nil
}

func isBusy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= 500 && status != http.StatusNotImplemented
}

func isTransient(err error) bool {
	if stall, ok := errors.AsType[stallError](err); ok {
		return !stall.isFinal
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return true
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) ||
		// net/http does not export these.
		strings.Contains(err.Error(), "stream error") || strings.Contains(err.Error(), "server closed idle connection")
}

func (p *policy) backoff(attempt int) time.Duration {
	wait := p.firstWait << attempt
	return wait + rand.N(wait/2)
}

func retryAfter(resp *http.Response) time.Duration {
	value := resp.Header.Get("Retry-After")
	if seconds, err := strconv.Atoi(value); err == nil {
		// Any more would be refused just the same, and might overflow.
		return time.Duration(min(seconds, 1<<20)) * time.Second
	}
	if when, err := http.ParseTime(value); err == nil {
		return time.Until(when)
	}
	return 0
}

// cutError is a response that broke off after its header, where the client's
// own retries have ended.
type cutError struct{ error }

func (e cutError) Unwrap() error { return e.error }

// Download reads the body that open returns, up to the size limit, and starts
// again if it breaks off.
func Download(ctx context.Context, open func() (io.ReadCloser, error)) ([]byte, error) {
	for attempt := 0; ; attempt++ {
		data, err := readBody(open)
		if _, isCut := errors.AsType[cutError](err); !isCut || attempt == maxRetries {
			return data, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After((&policy{firstWait: host.From(ctx).Backoff}).backoff(attempt)):
		}
	}
}
