package memo_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"gitops-build/internal/memo"
)

func TestDoWorksOnceForEachKey(t *testing.T) {
	var results memo.Map[int, int]
	var runs atomic.Int32
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if got, _ := results.Do(i%2, func() (int, error) { runs.Add(1); return i % 2, nil }); got != i%2 {
				t.Errorf("key %d gave %d", i%2, got)
			}
		})
	}
	if group.Wait(); runs.Load() != 2 {
		t.Errorf("the work ran %d times, want 2", runs.Load())
	}
}

func TestStopWaitsForWorkThatHasStarted(t *testing.T) {
	started, release := make(chan struct{}), make(chan struct{})
	var isDone atomic.Bool
	stop := memo.Ahead([]func(){func() { close(started); <-release; isDone.Store(true) }, func() {}})
	<-started
	go close(release)
	if stop(); !isDone.Load() {
		t.Error("stop returned while the work was running")
	}
}

func TestParallelGivesAPanicToItsCaller(t *testing.T) {
	var calls atomic.Int32
	defer func() {
		if cause := recover(); cause != "broken" || calls.Load() != 8 {
			t.Errorf("got the panic %v after %d calls, want broken after 8", cause, calls.Load())
		}
	}()
	memo.Parallel(4, 8, func(i int) {
		if calls.Add(1); i == 5 {
			panic("broken")
		}
	})
}
