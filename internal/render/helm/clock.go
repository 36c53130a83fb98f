package helm

import (
	"bytes"
	"maps"
	"slices"
	"text/template/parse"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
)

// Helm's engine takes no functions from outside, so the clock is moved by
// rewriting the calls that read it. The shift comes from a named template.
const (
	shiftName = "gitops-build.clock"
	// laterShift changes the year, month, day, weekday, hour, minute and second.
	laterShift = "+9601h1m1s"
)

var clockCalls = map[string]string{
	"now": "(now | dateModify (include `" + shiftName + "` nil))",
	"ago": "print (include `" + shiftName + "` nil)",
}

// executeLater renders again, as if a year had passed.
func (j *job) executeLater(first rendered) (rendered, error) {
	var seen calls
	values, inValues := shiftValue(valuesOf(j.values))
	top := maps.Clone(j.values)
	top["Values"] = chartutil.Values(values.(manifest.Map))
	c, inFiles := shiftChart(j.chart, laterShift)
	later, err := j.execute(c, top, &seen)
	if err == nil && (inValues || inFiles) && !maps.Equal(first, later) {
		// A value or file that only looks like a template now has other text. A
		// render with that same text and no shift tells whether the clock matters.
		c, _ = shiftChart(j.chart, "+0s")
		var control rendered
		if control, err = j.execute(c, top, &seen); err == nil {
			for name := range later {
				if control[name] == later[name] {
					later[name] = first[name]
				}
			}
		}
	}
	if err != nil {
		// The chart cannot bear the rewriting; randomness can still be found.
		return j.execute(j.chart, j.values, &seen)
	}
	return later, nil
}

// shiftChart returns a copy of c with a moved clock, and whether that changed a
// file that is not a template.
func shiftChart(c *helmchart.Chart, shift string) (*helmchart.Chart, bool) {
	inFiles := false
	shifted := copyTree(c)
	chart.Each(shifted, func(part *helmchart.Chart) {
		part.Templates, _ = shiftFiles(part.Templates)
		files, changed := shiftFiles(part.Files)
		part.Files, inFiles = files, inFiles || changed
	})
	shifted.Templates = append(shifted.Templates, &helmchart.File{
		Name: "templates/_" + shiftName, Data: []byte(`{{ define "` + shiftName + `" }}` + shift + `{{ end }}`),
	})
	return shifted, inFiles
}

// copyTree copies a chart and its subcharts, but nothing that they point to.
func copyTree(c *helmchart.Chart) *helmchart.Chart {
	clone := *c
	var subcharts []*helmchart.Chart
	for _, subchart := range c.Dependencies() {
		subcharts = append(subcharts, copyTree(subchart))
	}
	clone.SetDependencies(subcharts...)
	return &clone
}

func shiftFiles(files []*helmchart.File) ([]*helmchart.File, bool) {
	files = slices.Clone(files)
	changed := false
	for i, file := range files {
		if text, ok := shiftText(file.Data); ok {
			files[i], changed = &helmchart.File{Name: file.Name, Data: text}, true
		}
	}
	return files, changed
}

// shiftValue returns a copy of value with a moved clock in each string, since
// charts pass values to tpl.
func shiftValue(value any) (any, bool) {
	changed := false
	shift := func(child any) any {
		child, ok := shiftValue(child)
		changed = changed || ok
		return child
	}
	switch value := value.(type) {
	case string:
		if text, ok := shiftText([]byte(value)); ok {
			return string(text), true
		}
	case manifest.Map:
		clone := make(manifest.Map, len(value))
		for key, child := range value {
			clone[key] = shift(child)
		}
		return clone, changed
	case []any:
		clone := make([]any, len(value))
		for i, item := range value {
			clone[i] = shift(item)
		}
		return clone, changed
	}
	return value, false
}

// shiftText rewrites the clock calls in a template, and reports whether it had any.
func shiftText(text []byte) ([]byte, bool) {
	if !bytes.Contains(text, []byte("{{")) || !hasWord(text, "now") && !hasWord(text, "ago") {
		return nil, false
	}
	trees := map[string]*parse.Tree{}
	if _, err := (&parse.Tree{Mode: parse.SkipFuncCheck}).Parse(string(text), "", "", trees); err != nil {
		return nil, false
	}
	var calls []*parse.IdentifierNode
	for _, tree := range trees {
		calls = appendClockCalls(calls, tree.Root)
	}
	slices.SortFunc(calls, func(a, b *parse.IdentifierNode) int { return int(b.Pos - a.Pos) })
	for _, call := range calls {
		text = slices.Concat(text[:call.Pos], []byte(clockCalls[call.Ident]), text[int(call.Pos)+len(call.Ident):])
	}
	return text, len(calls) > 0
}

// hasWord spares most templates a parse: "known" and "pagoda" are no calls.
func hasWord(text []byte, word string) bool {
	for {
		before, after, found := bytes.Cut(text, []byte(word))
		if !found {
			return false
		}
		if len(before) > 0 && len(after) > 0 && !isLetter(before[len(before)-1]) && !isLetter(after[0]) {
			return true
		}
		text = after
	}
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func appendClockCalls(calls []*parse.IdentifierNode, node parse.Node) []*parse.IdentifierNode {
	var children []parse.Node
	switch node := node.(type) {
	case *parse.IdentifierNode:
		if clockCalls[node.Ident] != "" {
			return append(calls, node)
		}
	case *parse.ListNode:
		if node != nil {
			children = node.Nodes
		}
	case *parse.PipeNode:
		if node != nil {
			for _, command := range node.Cmds {
				children = append(children, command.Args...)
			}
		}
	case *parse.ActionNode:
		children = []parse.Node{node.Pipe}
	case *parse.TemplateNode:
		children = []parse.Node{node.Pipe}
	case *parse.ChainNode:
		children = []parse.Node{node.Node}
	case *parse.IfNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.RangeNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.WithNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	}
	for _, child := range children {
		calls = appendClockCalls(calls, child)
	}
	return calls
}
