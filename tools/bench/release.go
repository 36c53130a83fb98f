//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// The releases that some rows are compared with.
const (
	firstRelease  = "38d197a"
	secondRelease = "b8d2086"
)

// buildRelease builds a commit of the repository that the benchmark is run in, unless the program exists.
func buildRelease(commit, program string) error {
	if _, err := os.Stat(program); err == nil {
		return nil
	}
	dir := filepath.Dir(program)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	const script = `git archive "$1" | tar -x -C "$2" && CGO_ENABLED=0 go build -C "$2" -o "$3" ./cmd/gitops-build`
	if output, err := exec.Command("sh", "-c", script, "sh", commit, dir, program).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build %s: %w\n%s", commit, err, output)
	}
	return nil
}

func starts(program string) work {
	return work{commands: slices.Repeat([][]string{{program, "version"}}, 20)}
}
