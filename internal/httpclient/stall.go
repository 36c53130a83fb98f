package httpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

// stallError is a request during which no data has moved for too long.
type stallError struct {
	host string
	// isFinal is true if the host has had its second chance.
	isFinal bool
	until   time.Time
}

func (e stallError) Error() string { return fmt.Sprintf("%s has stopped answering", e.host) }

// Timeout and Temporary make it a net.Error.
func (stallError) Timeout() bool     { return true }
func (e stallError) Temporary() bool { return !e.isFinal }

// stalls holds the latest stallError of each host. All clients share it, so that the targets of a run do not each wait
// for the same host in turn.
var stalls sync.Map

// watched ends a request that moves no data. It bounds silence and not size, so a slow link can still carry a large
// chart. A host that stalls gets one more try, with more patience. After that it is not asked again for a while.
type watched struct {
	next     http.RoundTripper
	patience time.Duration
}

func (w watched) RoundTrip(req *http.Request) (*http.Response, error) {
	stall := stallError{host: req.URL.Host}
	// The two tries together take less than a minute.
	firstTry := w.patience
	secondTry := w.patience * 7 / 3
	limit := firstTry
	stored, _ := stalls.Load(stall.host)
	last, _ := stored.(stallError)
	switch isRecent := time.Now().Before(last.until); {
	case isRecent && last.isFinal:
		return nil, last
	case isRecent:
		stall.isFinal = true
		limit = secondTry
	case req.Method != http.MethodGet && req.Method != http.MethodHead:
		// A registry may take long to commit an upload, and would refuse a second try once it has.
		stall.isFinal = true
		limit = firstTry + secondTry
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	dog := &watchdog{ctx: ctx, cancel: cancel, limit: limit}
	dog.timer = time.AfterFunc(limit, func() {
		stall.until = time.Now().Add(firstTry + secondTry)
		stalls.Store(stall.host, stall)
		cancel(stall)
	})
	sent := req.WithContext(ctx)
	if req.Body != nil && req.Body != http.NoBody {
		sent.Body = requestBody{req.Body, dog}
	}
	resp, err := w.next.RoundTrip(sent)
	dog.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, dog.explain(err)
	}
	resp.Request = req
	resp.Body = responseBody{resp.Body, dog}
	return resp, nil
}

// watchdog cancels one request unless its timer is put off in time.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

// explain returns the stall in place of the error that it has caused.
func (d *watchdog) explain(err error) error {
	if stall, ok := errors.AsType[stallError](context.Cause(d.ctx)); ok && err != nil && !errors.Is(err, io.EOF) {
		return stall
	}
	return err
}

// requestBody is read each time that the server has taken the part before.
type requestBody struct {
	io.ReadCloser
	dog *watchdog
}

func (b requestBody) Read(p []byte) (int, error) {
	// A timer that is stopped stays so, since the server has answered already.
	if b.dog.timer.Stop() {
		b.dog.timer.Reset(b.dog.limit)
	}
	return b.ReadCloser.Read(p)
}

type responseBody struct {
	io.ReadCloser
	dog *watchdog
}

func (b responseBody) Read(p []byte) (int, error) {
	b.dog.timer.Reset(b.dog.limit)
	defer b.dog.timer.Stop()
	n, err := b.ReadCloser.Read(p)
	return n, b.dog.explain(err)
}

func (b responseBody) Close() error {
	defer b.dog.cancel(nil)
	return b.ReadCloser.Close()
}
