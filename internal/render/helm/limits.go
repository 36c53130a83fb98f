package helm

import (
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"strconv"
	"strings"
	"text/template"
	"time"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// The limits on one run of a release's templates. docs/charts.md states them.
const (
	maxListItems   = 10_000_000
	maxStackGrowth = 32 << 20
	maxHeapGrowth  = 512 << 20
	maxDuration    = time.Minute
)

// ErrRunaway means that templates passed a limit and are still running, so the process must end soon.
var ErrRunaway = errors.New("its templates do not finish")

// budget counts what the functions that make much from little have made. Their panics become the template's error.
type budget struct{ bytes, items float64 }

func (b *budget) spendBytes(count, size int) {
	if b.bytes += float64(max(count, 0)) * float64(size); b.bytes > manifest.MaxSize {
		panic("the templates make more text than the limit of 256 MiB")
	}
}

func (b *budget) spendItems(start, stop, step int) {
	if step != 0 {
		b.items += max(0, (float64(stop)-float64(start))/float64(step))
	}
	if b.items > maxListItems {
		panic("the templates loop over more numbers than the limit of 10 million")
	}
}

func (b *budget) functions() template.FuncMap {
	return template.FuncMap{
		"repeat": func(count int, text string) string {
			b.spendBytes(count, len(text))
			return strings.Repeat(text, count)
		},
		"until": func(count int) []int {
			b.spendItems(min(count, 0), max(count, 0), 1)
			return sprigFunctions["until"].(func(int) []int)(count)
		},
		"untilStep": func(start, stop, step int) []int {
			b.spendItems(start, stop, step)
			return sprigFunctions["untilStep"].(func(int, int, int) []int)(start, stop, step)
		},
	}
}

// watchInterval is how often running templates are checked against the limits.
const watchInterval = 20 * time.Millisecond

// WithinLimits runs other templates than a chart's under the same limits. They must use the functions that run is
// given.
func WithinLimits(ctx context.Context, run func(limited template.FuncMap) error) error {
	_, err := watch(ctx, func() (rendered, error) { return nil, run(new(budget).functions()) })
	return err
}

// watch runs templates, and stops waiting for them when ctx ends or they pass a limit.
// Helm's engine cannot be interrupted, and gives no hook in tpl or in a loop.
func watch(ctx context.Context, run func() (rendered, error)) (rendered, error) {
	var files rendered
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("Helm's engine failed with a %T", cause) //nolint:staticcheck // Helm is a name.
			}
		}()
		var err error
		files, err = run()
		done <- err
	}()
	start, ticker := measure(), time.NewTicker(watchInterval)
	defer ticker.Stop()
	// Memory is the whole process's. A few more ticks let the healthy releases finish.
	for patience := 5; ; {
		select {
		case err := <-done:
			return files, err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-ticker.C:
		}
		if limit := measure().passedLimit(start); limit != "" {
			if patience--; patience == 0 {
				return nil, fault.Errorf("%w: they %s", ErrRunaway, limit).WithFix("look for a tpl or template that calls itself, or a loop without an end")
			}
		}
	}
}

type usage struct {
	time        time.Time
	stack, heap int64
}

func measure() usage {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return usage{time.Now(), int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())}
}

// passedLimit says which limit was passed since start, or gives "".
func (u usage) passedLimit(start usage) string {
	switch {
	case u.stack-start.stack > maxStackGrowth:
		return "recurse past the limit of " + strconv.Itoa(maxStackGrowth>>20) + " MiB of stack"
	case u.heap-start.heap > maxHeapGrowth:
		return "hold more than the limit of " + strconv.Itoa(maxHeapGrowth>>20) + " MiB of memory"
	case u.time.Sub(start.time) > maxDuration:
		return "run for longer than the limit of one minute"
	}
	return ""
}
