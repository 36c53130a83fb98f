// Package gctune sets the garbage collector, unless the user has done so with GOGC.
package gctune

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
)

// The libraries fill several megabytes as they start, and keep nearly all of it. Collecting then only costs time.
func init() { set(-1) }

// firstCollection is the memory that a run may fill before the collector starts. Many runs end before that.
const firstCollection = 128 << 20

// Start starts the collector. Its setting trades memory for time; see docs/performance.md.
func Start() {
	const percent = 150
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		set(percent)
		return
	}
	debug.SetMemoryLimit(firstCollection)
	// Nothing refers to this object, so the first collection frees it.
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		set(percent)
		debug.SetMemoryLimit(math.MaxInt64)
	}, struct{}{})
}

func set(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
