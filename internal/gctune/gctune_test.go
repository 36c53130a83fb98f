package gctune

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestStartYieldsToGOGC(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(77))
	t.Setenv("GOGC", "77")
	Start()
	if got := debug.SetGCPercent(77); got != 77 {
		t.Errorf("the percentage is %d, want 77", got)
	}
}

func TestTheFirstCollectionLiftsTheLimitAndSetsThePercentage(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	Start()
	if got := debug.SetMemoryLimit(-1); got != firstCollection {
		t.Fatalf("the limit is %d, want %d", got, firstCollection)
	}
	runtime.GC()
	for deadline := time.Now().Add(time.Minute); debug.SetMemoryLimit(-1) != math.MaxInt64; {
		if time.Now().After(deadline) {
			t.Fatal("the limit is still set")
		}
		runtime.Gosched()
	}
	if got := debug.SetGCPercent(-1); got != 150 {
		t.Errorf("the percentage is %d, want 150", got)
	}
}
