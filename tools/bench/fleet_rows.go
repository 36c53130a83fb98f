//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// fleetBench makes the rows about fleets. Each fleet is generated when a row first needs it.
type fleetBench struct {
	*bench
	temp string
}

func (b fleetBench) dirOf(f fleet) string {
	return filepath.Join(b.temp, fmt.Sprintf("fleet-%d-%d", f.clusters, f.apps))
}

func (b fleetBench) cacheOf(f fleet) string { return b.dirOf(f) + "-cache" }

func (b fleetBench) release() string { return filepath.Join(b.temp, secondRelease, "gitops-build") }

// run returns the work of a program on a fleet, with one list of arguments for each command.
func (b fleetBench) run(program string, f fleet, commands ...[]string) work {
	w := work{dir: b.dirOf(f), inTurn: true}
	for _, args := range commands {
		shared := []string{"--kube-version", "1.34.0", "--cache-dir", b.cacheOf(f)}
		w.commands = append(w.commands, slices.Concat([]string{program}, args, shared))
	}
	return w
}

// prepare returns the work that generates some fleets, and builds the release if a row runs that.
func (b fleetBench) prepare(needsRelease bool, fleets ...fleet) func() error {
	return func() error {
		var errs []error
		for _, f := range fleets {
			if _, err := os.Stat(b.dirOf(f)); err != nil {
				errs = append(errs, f.generate(b.dirOf(f), b.corpus))
			}
		}
		if needsRelease && b.against == "" {
			errs = append(errs, buildRelease(secondRelease, b.release()))
		}
		return errors.Join(errs...)
	}
}

func (b *bench) fleetRows(temp string) []comparison {
	f := fleetBench{b, temp}
	usual, large, shared := fleet{1, 100}, fleet{1, 1000}, fleet{16, 100}
	check := []string{"check", "--base", "HEAD"}
	build := []string{"build", "--expand-helmreleases"}
	verify := []string{"verify", "--strict", "--expand-helmreleases"}
	released := f.run(f.release(), usual, verify, []string{"diff", "--base", "HEAD", "--expand-helmreleases"})
	released.lastExit = 1
	warm := f.run(b.program, usual, check)
	empty := warm
	empty.fresh = f.cacheOf(usual)
	rows := []comparison{
		{
			name: "check of 1 app among 100, warm, against verify and diff of " + secondRelease,
			ours: warm, other: released, ratio: 8, prepare: f.prepare(true, usual),
		},
		{
			name: "check of 1 app among 100, empty cache, against the same",
			ours: empty, other: released, ratio: 1, prepare: f.prepare(true, usual),
		},
		{
			name: "build of 100 apps, warm, against " + secondRelease, prepare: f.prepare(true, usual),
			ours: f.run(b.program, usual, build), other: f.run(f.release(), usual, build), ratio: 4,
		},
		{
			name: "check of 1 app among 1,000, warm, against our 100", prepare: f.prepare(false, usual, large),
			ours: f.run(b.program, large, check), other: warm, warmsOther: true, ratio: 1.0 / 5, mebibytes: 500,
		},
		{
			name: "check of 16 clusters, warm, against our 1", prepare: f.prepare(false, usual, shared),
			ours: f.run(b.program, shared, check), other: warm, warmsOther: true, ratio: 1.0 / 4,
		},
	}
	for _, args := range [][]string{build, verify, check} {
		few, many := fleet{1, 50}, fleet{1, 500}
		cold := append(slices.Clip(args), "--no-cache")
		rows = append(rows, comparison{
			name: args[0] + " of 500 apps, no cache, against our 50", prepare: f.prepare(false, few, many),
			ours: f.run(b.program, many, cold), other: f.run(b.program, few, cold), ratio: 1.0 / 12,
		})
	}
	return rows
}
