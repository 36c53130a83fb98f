//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const firstRelease = "38d197a"

// buildFirstRelease builds it from the repository that the benchmark is run in.
func buildFirstRelease(program string) error {
	dir := filepath.Dir(program)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	const script = `git archive "$1" | tar -x -C "$2" && go build -C "$2" -o "$3" ./cmd/gitops-build`
	if output, err := exec.Command("sh", "-c", script, "sh", firstRelease, dir, program).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build %s: %w\n%s", firstRelease, err, output)
	}
	return nil
}

func starts(program string) work {
	return work{commands: slices.Repeat([][]string{{program, "version"}}, 20)}
}
