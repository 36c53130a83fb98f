package memo

import (
	"runtime"
	"sync"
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

// Each calls work for each number below n, on all cores, and waits for them. A panic in one of the calls goes to the caller.
func Each(n int, work func(i int)) {
	calls := make([]func(), n)
	for i := range calls {
		calls[i] = sync.OnceFunc(func() { work(i) })
	}
	defer Ahead(calls)()
	for _, call := range calls {
		call()
	}
}
