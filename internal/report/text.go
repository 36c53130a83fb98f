package report

import (
	"fmt"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Style says how text is shown.
type Style struct {
	Color bool
	// Verbose shows notes too.
	Verbose bool
}

// The terminal's colours.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
)

var signColors = map[string]string{"+": green, "-": red, "~": yellow}

func (s Style) paint(color, text string) string {
	if !s.Color || color == "" {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

// Text returns the report for a person. Errors and findings are in Messages.
func Text(r Run, style Style) string {
	var b strings.Builder
	put := func(indent int, color, text string) {
		b.WriteString(strings.Repeat(" ", indent) + style.paint(color, clean(text)) + "\n")
	}
	for _, t := range r.Targets {
		if r.Command == List {
			put(0, "", t.Name)
		}
		if r.Command == List || t.Skipped || t.Err != nil {
			continue
		}
		put(0, bold, t.Label+": "+r.summary(t))
		if !t.showsDetail() {
			continue
		}
		for _, danger := range dangerLines(t.Dangers) {
			put(2, red, "! "+danger)
		}
		for _, block := range blocks(t.Changes) {
			put(2, signColors[block.sign], block.sign+" "+block.heading)
			for _, l := range block.detail {
				if l.sign == "" {
					put(6, "", l.text)
				} else {
					put(8, signColors[l.sign], l.sign+" "+l.text)
				}
			}
		}
		for _, remark := range t.remarks() {
			put(2, "", remark)
		}
	}
	if skipped := r.skipped(); skipped != "" {
		put(0, "", skipped)
	}
	return b.String()
}

// Message is an error or a finding, ready to be shown.
type Message struct {
	Severity manifest.Severity
	// Code is empty for an error that stopped a target.
	Code      manifest.Code
	Text, Fix string
	File      string
	Line      int
	// Root is the folder that File is relative to.
	Root string
}

// Messages returns the run's errors and findings, by target.
func (r Run) Messages() []Message {
	var messages []Message
	for _, t := range r.Targets {
		messages = append(messages, t.messages(t.Label+": ")...)
	}
	if r.Err != nil {
		messages = append(messages, errorMessage("", r.Err))
	}
	return messages
}

func (t Target) messages(prefix string) []Message {
	var messages []Message
	for _, f := range t.Findings {
		messages = append(messages, Message{Severity: f.Severity, Code: f.Code, Text: prefix + f.Message, Fix: f.Fix, File: f.File, Line: f.Line})
	}
	if t.Err != nil {
		messages = append(messages, errorMessage(prefix, t.Err))
	}
	for i := range messages {
		messages[i].Root = t.Root
	}
	return messages
}

func errorMessage(prefix string, err error) Message {
	m := Message{Severity: manifest.SeverityError, Text: prefix + err.Error(), Fix: fault.Fix(err)}
	m.File, m.Line = fault.Position(err)
	return m
}

// Log returns the run's errors and findings, for standard error.
func Log(r Run, style Style) string {
	var b strings.Builder
	for _, m := range r.Messages() {
		if m.Severity != manifest.SeverityNote || style.Verbose {
			b.WriteString(m.format(style))
		}
	}
	return b.String()
}

func (m Message) format(style Style) string {
	color := map[manifest.Severity]string{manifest.SeverityError: red, manifest.SeverityWarning: yellow}[m.Severity]
	text := style.paint(color, string(m.Severity)+":") + " " + strings.Join(cleanLines(m.Text), "\n    ")
	if m.Code != "" {
		text += fmt.Sprintf(" [%s]", m.Code)
	}
	switch {
	case m.Fix == "":
	case m.Severity == manifest.SeverityError:
		text += "\n  fix: " + clean(m.Fix)
	default:
		text += " fix: " + clean(m.Fix)
	}
	return text + "\n"
}
