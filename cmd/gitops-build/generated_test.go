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
	"gitops-build/internal/host"
	"gitops-build/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesMatchTheCode(t *testing.T) {
	schema, err := config.Schema()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"docs/commands.md": commandsPage(), "docs/findings.md": findingsPage(t),
		"gitops-build.schema.json": string(schema),
	} {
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

// commandsPage lists each command's own flags, and the shared ones once, by topic.
func commandsPage() string {
	root := newApp(host.Process(), io.Discard, io.Discard).rootCommand()
	root.InitDefaultCompletionCmd()
	shared := &cobra.Command{}
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n<!-- Written by `make generate`. -->\n\n%s\n", root.Long)
	for _, cmd := range slices.DeleteFunc(slices.Clone(root.Commands()), func(cmd *cobra.Command) bool { return cmd.Hidden }) {
		fmt.Fprintf(&page, "\n## %s\n\n```text\ngitops-build %s\n```\n\n%s\n", cmd.Name(), cmd.Use, strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")))
		if cmd.Example != "" {
			fmt.Fprintf(&page, "\n```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
		}
		for _, group := range groupFlags(cmd) {
			if group.title == "Flags" {
				page.WriteString(flagTable(group.flags))
			} else {
				shared.Flags().AddFlagSet(group.flags)
			}
		}
	}
	page.WriteString("\n## Shared flags\n\nSeveral commands take these. `gitops-build COMMAND --help` lists the ones that a command has.\n")
	root.AddCommand(shared)
	for _, group := range groupFlags(shared) {
		fmt.Fprintf(&page, "\n### %s\n%s", group.title, flagTable(group.flags))
	}
	return page.String()
}

func flagTable(set *pflag.FlagSet) string {
	var rows strings.Builder
	set.VisitAll(func(f *pflag.Flag) {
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
	return "\n| Flag | Meaning |\n| --- | --- |\n" + rows.String()
}
