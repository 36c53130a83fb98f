package memo

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Ahead starts work in the background, in order and on all cores, so that whoever
// needs a memoized result later finds it done. stop drops the work that has not
// started, and waits for the rest. A single piece of work is left to its caller.
func Ahead(work []func()) (stop func()) {
	if len(work) < 2 {
		return func() {}
	}
	queue := make(chan func(), len(work))
	for _, next := range work {
		queue <- next
	}
	close(queue)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for next := range queue {
				runQuietly(next)
			}
		})
	}
	return func() {
		for range queue { //nolint:revive // Draining is the work.
		}
		workers.Wait()
	}
}

// runQuietly survives a panic. The memo panics again for the caller that needs its result.
func runQuietly(work func()) {
	defer func() { _ = recover() }()
	work()
}

// Each is Parallel on all cores.
func Each(n int, work func(i int)) { Parallel(runtime.GOMAXPROCS(0), n, work) }

// Parallel calls work for each number below n, with at most limit calls at once, and waits for them.
// A panic in one of the calls goes to the caller.
func Parallel(limit, n int, work func(i int)) {
	calls := make([]func(), n)
	for i := range calls {
		calls[i] = sync.OnceFunc(func() { work(i) })
	}
	var next atomic.Int64
	worker := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			runQuietly(calls[i])
		}
	}
	var workers sync.WaitGroup
	for range min(n, limit) - 1 {
		workers.Go(worker)
	}
	worker()
	workers.Wait()
	for _, call := range calls {
		call() // This does nothing, or panics again.
	}
}
