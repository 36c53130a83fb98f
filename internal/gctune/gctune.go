// Package gctune sets the garbage collector, unless the user has done so with GOGC.
package gctune

import (
	"os"
	"runtime/debug"
)

// The libraries fill several megabytes as they start, and keep nearly all of it. Collecting then only costs time.
func init() { set(-1) }

// Start starts the collector. Its setting trades memory for time; see docs/performance.md.
func Start() { set(150) }

func set(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
