package report_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/report"
	"gitops-build/internal/verify"
)

func TestMarkdownDropsDetailBeforeNames(t *testing.T) {
	target := report.Target{Label: "app", Against: "main"}
	for i := range 300 {
		target.Changes = append(target.Changes, verify.Change{
			Type: verify.Changed, ID: manifest.ID{Kind: "ConfigMap", Name: fmt.Sprint("map-", i)}, Origin: "chart/templates/maps.yaml",
			Fields: []verify.Field{{Type: verify.Changed, Path: manifest.Path{manifest.Key("data")}, From: "", To: strings.Repeat(fmt.Sprintln("line", i), 200)}},
		})
	}
	run := report.Run{Command: report.Diff, Targets: []report.Target{target}}
	for limit, want := range map[int]string{1 << 20: "line 299\n```", 65536: "Detail is left out", 7000: "Detail is left out", 1000: "cut short"} {
		text := report.Markdown(run, limit)
		if len(text) > limit || !strings.Contains(text, want) || strings.Count(text, "```")%2 != 0 {
			t.Errorf("within %d bytes, got %d that end in:\n%s", limit, len(text), text[len(text)-300:])
		}
		if names := strings.Count(text, "ConfigMap/map-"); names != 300 && want != "cut short" {
			t.Errorf("within %d bytes, only %d objects are named", limit, names)
		}
	}
}

// outsideCode returns what a Markdown reader would not show as code.
func outsideCode(markdown string) string {
	var prose strings.Builder
	ticks, fence := regexp.MustCompile("`+"), ""
	for line := range strings.Lines(markdown) {
		switch trimmed := strings.TrimLeft(line, " "); {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, "` \t\n") == "" {
				fence = ""
			}
			continue
		case strings.HasPrefix(line, "```"):
			fence = ticks.FindString(line)
			continue
		}
		open, at := "", 0
		for _, run := range ticks.FindAllStringIndex(line, -1) {
			if found := line[run[0]:run[1]]; open == "" {
				prose.WriteString(line[at:run[0]])
				open, at = found, run[0]
			} else if found == open {
				open, at = "", run[1]
			}
		}
		prose.WriteString(line[at:])
	}
	return prose.String()
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"`", "```\n", "\n````\n", "\r", "\x1b[2J", "\u202e", "``` `"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = text + "@breakout" + text
		id := manifest.ID{Kind: text, Name: text}
		run := report.Run{Command: report.Diff, Base: text, Targets: []report.Target{
			{Label: text, Against: text, Findings: finding.List{{Severity: finding.Warning, Message: text, Fix: text}},
				Comparison: verify.Comparison{
					Changes: []verify.Change{{
						Type: verify.Changed, ID: id, Origin: text,
						Fields: []verify.Field{{Path: manifest.Path{manifest.Key(text)}, From: "a\nb", To: text}},
					}},
					Dangers:  []verify.Danger{{ID: id, Message: text}},
					Unstable: []verify.SkippedField{{ID: id}},
				}},
			{Label: text, Err: errors.New(text)},
		}}
		markdown := report.Markdown(run, 1<<20)
		if strings.Contains(outsideCode(markdown), "@breakout") {
			t.Errorf("the text has left its code:\n%s", markdown)
		}
		if all := markdown + report.Text(run, report.Style{}) + report.Log(run, report.Style{}); strings.ContainsAny(all, "\x1b\r\u009b\u202e") {
			t.Errorf("a control character is left in %q", all)
		}
	})
}
