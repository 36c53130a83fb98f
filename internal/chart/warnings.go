package chart

import (
	"log"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Helm writes its warnings to the standard logger, which all goroutines share.
var helmLog struct {
	// callers is held for reading by each call of Helm, and for writing by one that must know its own warnings.
	callers sync.RWMutex

	mu    sync.Mutex
	lines []string
}

func init() {
	log.SetFlags(0)
	log.SetOutput(logWriter{})
}

type logWriter struct{}

func (logWriter) Write(line []byte) (int, error) {
	helmLog.mu.Lock()
	defer helmLog.mu.Unlock()
	helmLog.lines = append(helmLog.lines, string(line))
	return len(line), nil
}

func loggedLines() []string {
	helmLog.mu.Lock()
	defer helmLog.mu.Unlock()
	return helmLog.lines
}

func loggedDuring(lock sync.Locker, work func()) []string {
	lock.Lock()
	defer lock.Unlock()
	before := len(loggedLines())
	work()
	return loggedLines()[before:]
}

// decoration matches a warning's level, and the value that Helm prints at its end, which may be secret.
var decoration = regexp.MustCompile(`(?is)^warn(ing:)? | \(.*\)$`)

// HelmWarnings runs work, and returns the warnings that Helm logged for it. If anything is
// logged meanwhile, work runs a second time, alone, to tell its warnings from those of others.
func HelmWarnings(work func()) []string {
	if len(loggedDuring(helmLog.callers.RLocker(), work)) == 0 {
		return nil
	}
	var warnings []string
	for _, line := range loggedDuring(&helmLog.callers, work) {
		warnings = append(warnings, decoration.ReplaceAllString(strings.TrimSpace(line), ""))
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
