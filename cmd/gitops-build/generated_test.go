package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesMatchTheCode(t *testing.T) {
	schema, err := config.Schema()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"docs/commands.md": commandsPage(), "gitops-build.schema.json": string(schema)} {
		path := filepath.Join(testkit.Top(), name)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date; run make generate", name)
		}
	}
}

func TestEveryFindingIsDocumented(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testkit.Top(), "docs", "findings.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range manifest.Codes {
		if !strings.Contains(string(page), fmt.Sprintf("| `%s` |", code)) {
			t.Errorf("docs/findings.md has no row for %s", code)
		}
	}
}

// commandsPage lists the flags that all rendering commands share once, at the end.
func commandsPage() string {
	root := newApp(io.Discard, io.Discard).rootCommand()
	root.InitDefaultCompletionCmd()
	shared := &cobra.Command{}
	bindRendering(shared)
	shared.Flags().AddFlagSet(root.PersistentFlags())
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n<!-- Written by `make generate`. -->\n\n%s\n", root.Long)
	commands := slices.DeleteFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Hidden })
	for _, cmd := range commands {
		fmt.Fprintf(&page, "\n## %s\n\n```text\ngitops-build %s\n```\n\n%s\n", cmd.Name(), cmd.Use, strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")))
		if cmd.Example != "" {
			fmt.Fprintf(&page, "\n```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
		}
		page.WriteString(flagTable(cmd.Flags(), shared.Flags()))
	}
	page.WriteString("\n## Shared flags\n\n`build`, `verify`, `diff`, `push`, `flux` and `lock` take all of these. `list`, `pull` and `post-render` take those that bear on them.\n")
	return page.String() + flagTable(shared.Flags(), &pflag.FlagSet{})
}

func flagTable(set, except *pflag.FlagSet) string {
	var rows strings.Builder
	set.VisitAll(func(f *pflag.Flag) {
		if f.Hidden || except.Lookup(f.Name) != nil {
			return
		}
		argument, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + argument)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
			usage += " (default: " + f.DefValue + ")"
		}
		fmt.Fprintf(&rows, "| `%s` | %s |\n", name, strings.ReplaceAll(usage, "$", `\$`))
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n| --- | --- |\n" + rows.String()
}
