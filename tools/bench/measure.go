//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// work is commands that run two at a time, as under xargs -P2.
type work struct {
	dir      string
	commands [][]string
	exit     int
	// inTurn runs them one at a time instead. fresh, if not empty, is a directory to delete before they start.
	inTurn bool
	fresh  string
	// lastExit, if not 0, is the exit code of the last command.
	lastExit int
}

// sample is the wall time of some work, and the peak memory of its largest process.
type sample struct{ seconds, mebibytes float64 }

func (w work) measure() (sample, error) {
	var s sample
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(2)
	if w.inTurn {
		group.SetLimit(1)
	}
	if err := os.RemoveAll(w.fresh); err != nil {
		return s, err
	}
	start := time.Now()
	for i, args := range w.commands {
		exit := w.exit
		if i == len(w.commands)-1 {
			exit = cmp.Or(w.lastExit, exit)
		}
		group.Go(func() error {
			var stderr bytes.Buffer
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Dir, cmd.Stderr = w.dir, &stderr
			if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != exit {
				return fmt.Errorf("%s did not exit with %d: %w\n%s", args[0], exit, err, &stderr)
			}
			peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
			if runtime.GOOS == "darwin" {
				peak /= 1024
			}
			mu.Lock()
			defer mu.Unlock()
			s.mebibytes = max(s.mebibytes, peak)
			return nil
		})
	}
	err := group.Wait()
	s.seconds = time.Since(start).Seconds()
	return s, err
}

// comparison is one row. The other's time must be at least ratio times ours,
// and ours may take up to memory times the other's memory, if that is not 0.
type comparison struct {
	name          string
	ours, other   work
	ratio, memory float64
	// mebibytes, if not 0, is the most memory that ours may take.
	mebibytes float64
	// warmsOther gives the other a first run too, for a row in which both have a cache.
	warmsOther bool
	// prepare, if not nil, is slow work that only this row needs.
	prepare func() error
}

// against returns the row with another build of our program as the other. A tenth more time is within the noise.
func (c comparison) against(program string) comparison {
	other := work{dir: c.ours.dir, exit: c.ours.exit, fresh: c.ours.fresh}
	for _, args := range c.ours.commands {
		other.commands = append(other.commands, slices.Concat([]string{program}, args[1:]))
	}
	return comparison{name: c.name, ours: c.ours, other: other, ratio: 1 / 1.1, prepare: c.prepare}
}

func (b *bench) compare(c comparison) error {
	if c.prepare != nil {
		if err := c.prepare(); err != nil {
			return err
		}
	}
	// A first run warms the page cache, and ours.
	if _, err := c.ours.measure(); err != nil {
		return err
	}
	if c.warmsOther {
		if _, err := c.other.measure(); err != nil {
			return err
		}
	}
	var ourTimes, otherTimes, ratios, ourPeaks, otherPeaks []float64
	for range b.runs {
		other, err := c.other.measure()
		if err != nil {
			return err
		}
		ours, err := c.ours.measure()
		if err != nil {
			return err
		}
		ourTimes, otherTimes, ratios = append(ourTimes, ours.seconds), append(otherTimes, other.seconds), append(ratios, other.seconds/ours.seconds)
		ourPeaks, otherPeaks = append(ourPeaks, ours.mebibytes), append(otherPeaks, other.mebibytes)
	}
	verdict := ""
	peak := median(ourPeaks)
	isTooLarge := c.memory > 0 && peak > c.memory*median(otherPeaks) || c.mebibytes > 0 && peak > c.mebibytes
	if median(ratios) < c.ratio || isTooLarge {
		verdict = ", MISSED"
		b.missed++
	}
	fmt.Printf("| %s | %.2f s | %.2f s | %s | %s%s | %.0f MiB | %.0f MiB |\n",
		c.name, median(ourTimes), median(otherTimes), describe(median(ratios)), describe(c.ratio), verdict, median(ourPeaks), median(otherPeaks))
	return nil
}

func describe(ratio float64) string {
	if ratio < 1 {
		return fmt.Sprintf("%.3g times the time", 1/ratio)
	}
	return fmt.Sprintf("%.3g times faster", ratio)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
