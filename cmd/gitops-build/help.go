package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// topic is a heading of --help, with its flags in the order of their use.
type topic struct{ title, flags string }

// topics holds the flags that several commands share. Any other flag is a command's own.
var topics = []topic{
	{"Checks and reports", "strict allow format comment max-size verbose"},
	{"Choosing targets", "config changed-since root load-restrictor jobs"},
	{"Flux clusters", "recursive expand-helmreleases with-objects local-sources substitute"},
	{"Rendering", "kube-version api-versions helm-version raw stages"},
	{"When the target is a chart", "values namespace release-name repo version set set-string set-json set-file set-literal " +
		"include-crds no-hooks skip-tests skip-schema-validation post-renderer post-renderer-args"},
	{"Secrets", "seal no-decrypt generated"},
	{"How the target is published", "to tag immutable-tag subdir sign-key target-namespace flux-namespace decryption-secret"},
	{"Plugins", "no-exec plugin-home plugin-timeout network mount env"},
	{"Downloads and the cache", "creds provider ca-file insecure-registry offline locked cache-dir no-cache"},
}

const ownFlagsKey = "own flags"

// ownFlags returns the annotations of a command whose help starts with these flags.
func ownFlags(names string) map[string]string { return map[string]string{ownFlagsKey: names} }

// flagGroup is a topic with the flags that one command has of it.
type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

// groupFlags returns a command's flags by topic, with its own first.
func groupFlags(cmd *cobra.Command) []flagGroup {
	remaining := map[string]*pflag.Flag{}
	var unlisted []string
	for _, set := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		set.VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden || flag.Name == "help" && cmd.HasParent() {
				return
			}
			remaining[flag.Name] = flag
			if !cmd.HasParent() || !slices.ContainsFunc(topics, func(t topic) bool { return slices.Contains(strings.Fields(t.flags), flag.Name) }) {
				unlisted = append(unlisted, flag.Name)
			}
		})
	}
	own := topic{"Flags", cmd.Annotations[ownFlagsKey] + " " + strings.Join(unlisted, " ")}
	var groups []flagGroup
	for _, t := range append([]topic{own}, topics...) {
		group := flagGroup{title: t.title, flags: &pflag.FlagSet{}}
		for name := range strings.FieldsSeq(t.flags) {
			if flag := remaining[name]; flag != nil {
				group.flags.AddFlag(flag)
				delete(remaining, name)
			}
		}
		if group.flags.HasFlags() {
			groups = append(groups, group)
		}
	}
	return groups
}

const helpWidth = 110

// printUsage replaces cobra's usage, which lists all flags alphabetically.
func printUsage(cmd *cobra.Command) error {
	var text strings.Builder
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "Usage:\n  %s COMMAND\n", cmd.CommandPath())
	} else {
		fmt.Fprintf(&text, "Usage:\n  %s\n", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	for _, group := range append(cmd.Groups(), &cobra.Group{Title: "Other commands"}) {
		heading := "\n" + group.Title + ":\n"
		for _, sub := range cmd.Commands() {
			if sub.GroupID == group.ID && sub.IsAvailableCommand() {
				fmt.Fprintf(&text, "%s  %-12s %s\n", heading, sub.Name(), sub.Short)
				heading = ""
			}
		}
	}
	for _, group := range groupFlags(cmd) {
		fmt.Fprintf(&text, "\n%s:\n%s", group.title, group.flags.FlagUsagesWrapped(helpWidth))
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), text.String())
	return err
}
