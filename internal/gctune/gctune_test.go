package gctune

import (
	"runtime/debug"
	"testing"
)

func TestStartYieldsToGOGC(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(77))
	for variable, want := range map[string]int{"": 150, "77": 77} {
		t.Setenv("GOGC", variable)
		Start()
		if got := debug.SetGCPercent(77); got != want {
			t.Errorf("with GOGC=%s the percentage is %d, want %d", variable, got, want)
		}
	}
}
