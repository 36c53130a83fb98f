package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gitops-build/internal/testkit"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n\\$ (.*?)```")
	sedCommand   = regexp.MustCompile(`^sed -i 's/(.*)/(.*)/' (\S+)$`)
)

// Each command of a walk-through must print what the README shows, where … stands for any text.
// A command must fail exactly if it comes after the walk-through's edit.
func TestWalkThroughsOfTheReadme(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(testkit.Top(), "README.md"))
	blocks := consoleBlock.FindAllStringSubmatch(string(readme), -1)
	if err != nil || len(blocks) != 3 {
		t.Fatalf("found %d walk-throughs, want 3: %v", len(blocks), err)
	}
	for _, block := range blocks {
		steps := strings.Split(block[1], "\n$ ")
		t.Run(filepath.Base(steps[0]), func(t *testing.T) {
			t.Parallel()
			w := newSandbox(t)
			w.copy("examples", "examples")
			w.write(".gitignore", "/dist/\n")
			w.commit()
			wantCode := exitOK
			for _, step := range steps {
				command, shown, _ := strings.Cut(step, "\n")
				if dir, ok := strings.CutPrefix(command, "cd "); ok {
					w.dir = w.path(dir)
				} else if variable, ok := strings.CutPrefix(command, "export "); ok {
					w.env = append(w.env, variable)
				} else if edit := sedCommand.FindStringSubmatch(command); edit != nil {
					// sed -i differs between Linux and macOS.
					w.write(edit[3], strings.ReplaceAll(w.read(edit[3]), edit[1], edit[2]))
					wantCode = exitNo
				} else {
					got := w.exec("sh", "-c", "exec 2>&1; "+command)
					pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)), "…", ".*")
					if got.code != wantCode || !regexp.MustCompile(`(?s)\A`+pattern+`\s*\z`).MatchString(got.stdout) {
						t.Errorf("%s exits %d, and prints:\n%s\nwant %d, and:\n%s", command, got.code, got.stdout, wantCode, shown)
					}
				}
			}
		})
	}
}
