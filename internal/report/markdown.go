package report

import (
	"fmt"
	"regexp"
	"strings"

	"gitops-build/internal/finding"
)

// CommentLimit is the most that a pull request comment holds. Bytes are never
// fewer than the characters that GitHub counts.
const CommentLimit = 65536

// budget says how much of each part of a Markdown report is kept.
type budget struct {
	// lines is the most lines of detail for one object, and width the most bytes for one of them.
	lines, width int
	// namesOnly lists each changed object once, without its origin.
	namesOnly bool
}

const unlimited = 1 << 28

var budgets = []budget{{unlimited, unlimited, false}, {100, 500, false}, {20, 200, false}, {4, 200, false}, {0, 200, false}, {0, 200, true}}

// Markdown returns the report in at most limit bytes. To fit, it drops detail
// and keeps the objects' names. Only if those alone are too many does it stop
// short, and then it says so.
func Markdown(r Run, limit int) string {
	var text string
	for i, b := range budgets {
		if text = b.markdown(r); i > 0 {
			text += "\n_Detail is left out to fit the size limit. The JSON report has all of it._\n"
		}
		if len(text) <= limit {
			return text
		}
	}
	const end = "\n\n**The report is cut short: the objects' names alone pass the size limit. The JSON report has them all.**\n"
	fence := fenceFor(text)
	text = text[:max(0, limit-len(end)-len(fence)-1)]
	text = text[:strings.LastIndex(text, "\n")+1]
	if open := openFence(text); open != "" {
		text += open + "\n"
	}
	return text + end[1:]
}

func (b budget) markdown(r Run) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### gitops-build %s", r.Command)
	if r.Base != "" {
		out.WriteString(" against " + code(r.Base))
	}
	out.WriteString("\n\n")
	if r.Command == Check {
		out.WriteString("**" + r.answer() + "**\n\n")
	}
	for _, t := range r.Targets {
		switch {
		case r.Command == List:
			fmt.Fprintf(&out, "- %s: %s\n", code(t.Name), code(t.Path))
		case !t.Skipped:
			fmt.Fprintf(&out, "- **%s**: %s\n", code(t.Label), codeIfNeeded(r.summary(t)))
		}
	}
	if skipped := r.skipped(); skipped != "" {
		out.WriteString("- " + skipped + "\n")
	}
	if len(r.LeftOut) > 0 {
		out.WriteString("- " + code(r.leftOut()) + "\n")
	}
	if unread := r.unread(); unread != "" {
		out.WriteString("- " + code(unread) + "\n")
	}
	for _, line := range r.closingLines() {
		out.WriteString("- " + code(line) + "\n")
	}
	for _, warning := range r.Warnings {
		out.WriteString("- " + code(warning.Error()) + "\n")
	}
	if r.Err != nil {
		out.WriteString(fenced("text", errorMessage("", r.Err).format(Style{})))
	}
	for _, t := range r.Targets {
		if body := b.target(r.Command, t); body != "" {
			fmt.Fprintf(&out, "\n#### %s\n%s", code(t.Label), body)
		}
	}
	return out.String()
}

func (b budget) target(c Command, t Target) string {
	var out, log, changes strings.Builder
	if dangers := t.dangerLines(); len(dangers) > 0 && !b.namesOnly {
		out.WriteString("\n**Look closely**\n\n")
		for _, danger := range dangers {
			out.WriteString("- " + code(shorten(danger, 4*b.width)) + "\n")
		}
	}
	for _, m := range t.messages("") {
		if m.Severity == finding.Error || m.Severity == finding.Warning && !b.namesOnly {
			m.Text = shorten(m.Text, 4*b.width)
			log.WriteString(m.format(Style{}))
		}
	}
	if b.namesOnly {
		for _, change := range t.Changes {
			changes.WriteString(signs[change.Type] + " " + clean(change.ID.String()) + "\n")
		}
		return fenced("text", log.String()) + fenced("diff", changes.String())
	}
	for _, section := range t.sections() {
		if section.title != "" {
			changes.WriteString("@@ " + clean(section.title) + " @@\n")
		}
		for _, block := range section.blocks {
			b.write(&changes, block)
		}
	}
	out.WriteString(fenced("text", log.String()) + fenced("diff", changes.String()))
	if remarks := t.remarks(c); len(remarks) > 0 {
		out.WriteString("\n")
		for _, remark := range remarks {
			out.WriteString("- " + code(shorten(remark, 4*b.width)) + "\n")
		}
	}
	return out.String()
}

// All text from manifests stands in code, where Markdown, HTML and mentions
// mean nothing, between more backticks than it holds in a row.

func (b budget) write(changes *strings.Builder, block block) {
	changes.WriteString(strings.Replace(block.sign, "~", "!", 1) + " " + clean(block.heading) + "\n")
	for _, l := range block.detail[:min(len(block.detail), b.lines)] {
		if l.sign == "" {
			changes.WriteString("    " + shorten(clean(l.text), b.width) + "\n")
		} else {
			changes.WriteString(l.sign + "     " + shorten(clean(l.text), b.width) + "\n")
		}
	}
	if cut := len(block.detail) - b.lines; cut > 0 && b.lines > 0 {
		changes.WriteString("    … " + count(cut, "more line") + "\n")
	}
}

var backticks = regexp.MustCompile("`+")

func longestRun(text string) int {
	longest := 0
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	return longest
}

func code(text string) string {
	text = clean(text)
	if n := longestRun(text); n > 0 {
		ticks := strings.Repeat("`", n+1)
		return ticks + " " + text + " " + ticks
	}
	return "`" + text + "`"
}

var harmless = regexp.MustCompile(`^[a-z0-9 ,()]*$`)

func codeIfNeeded(text string) string {
	if harmless.MatchString(text) {
		return text
	}
	return code(text)
}

func fenceFor(text string) string { return strings.Repeat("`", max(3, longestRun(text)+1)) }

func fenced(language, text string) string {
	if text == "" {
		return ""
	}
	fence := fenceFor(text)
	return "\n" + fence + language + "\n" + text + fence + "\n"
}

// openFence returns the fence of the block in which text ends, or "". No line
// within a block starts with a backtick.
func openFence(text string) string {
	open := ""
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "```") {
			if open != "" {
				open = ""
			} else {
				open = backticks.FindString(line)
			}
		}
	}
	return open
}
