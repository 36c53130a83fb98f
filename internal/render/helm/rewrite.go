package helm

import (
	"bytes"
	"fmt"
	"slices"
	"text/template/parse"
)

// Helm's engine takes no functions from outside. So for a second render, the
// calls that read the clock or choose among few answers are rewritten to ask
// named templates, which set the conditions.

// rewrite gives what replaces a function's name, and what follows its arguments.
type rewrite struct{ name, after string }

const shiftedNow = "(now | dateModify (include `gitops-build.shift` nil))"

func through(name, convert string) rewrite {
	return rewrite{"list", fmt.Sprintf(" | include `gitops-build.%s`%s", name, convert)}
}

var rewrites = map[string]rewrite{
	"now":            {name: shiftedNow},
	"ago":            {name: "print (include `gitops-build.shift` nil)"},
	"date":           through("date", ""),
	"dateInZone":     through("dateInZone", ""),
	"date_in_zone":   through("dateInZone", ""),
	"htmlDate":       through("htmlDate", ""),
	"htmlDateInZone": through("htmlDateInZone", ""),
	"randInt":        through("randInt", " | atoi"),
	"keys":           {"keys", " | include `gitops-build.keys` | fromJsonArray | toStrings"},
}

// The two sets of conditions. The far clock differs in its year, month, day,
// weekday, hour, minute and second.
var (
	nearConditions = conditions("+0s", "first .", "sortAlpha .")
	farConditions  = conditions("+9601h1m1s", "sub (last .) 1", "sortAlpha . | reverse")
)

func conditions(shift, randInt, keys string) string {
	define := func(name, body string) string {
		return fmt.Sprintf(`{{ define "gitops-build.%s" }}%s{{ end }}`, name, body)
	}
	// A date function takes the clock for any argument that is neither a time nor an integer.
	date := func(name string, at int, call string) string {
		return define(name, fmt.Sprintf(`{{ $t := index . %d }}{{ if not (has (typeOf $t) (list "time.Time" "*time.Time" "int" "int32" "int64")) }}`+
			`{{ $t = %s }}{{ end }}{{ %s %s }}`, at, shiftedNow, name, call))
	}
	return define("shift", shift) + define("randInt", "{{ "+randInt+" }}") + define("keys", "{{ "+keys+" | toJson }}") +
		date("date", 1, "(first .) $t") + date("dateInZone", 1, "(first .) $t (last .)") + date("htmlDate", 0, "$t") + date("htmlDateInZone", 0, "$t (last .)")
}

// rewriter rewrites texts, and notes what it met.
type rewriter struct {
	// changedData is true once a text was changed that may be printed as it is.
	changedData bool
	// steersChance is true once a choice is left to the conditions, and leavesChance once one cannot be.
	steersChance, leavesChance bool
}

// text reports false if there is nothing to rewrite.
func (w *rewriter) text(text []byte) ([]byte, bool) {
	trees := map[string]*parse.Tree{}
	if _, err := (&parse.Tree{Mode: parse.SkipFuncCheck}).Parse(string(text), "", "", trees); err != nil {
		return nil, false
	}
	type edit struct {
		start, end int
		text       string
	}
	var edits []edit
	for _, tree := range trees {
		eachCall(tree.Root, func(call *parse.IdentifierNode) {
			w.steersChance = w.steersChance || call.Ident == "keys" || call.Ident == "randInt"
			w.leavesChance = w.leavesChance || slices.Contains([]string{"values", "shuffle", "durationRound"}, call.Ident)
			if r, ok := rewrites[call.Ident]; ok {
				start := int(call.Pos)
				end := start + commandSize(text[start:])
				edits = append(edits, edit{start, start + len(call.Ident), r.name}, edit{end, end, r.after})
			}
		})
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return b.start - a.start })
	for _, e := range edits {
		text = slices.Concat(text[:e.start], []byte(e.text), text[e.end:])
	}
	return text, len(edits) > 0
}

// commandSize returns the length of a function's name and arguments.
func commandSize(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isQuote(c):
			i += literalSize(text[i:]) - 1
		case c == '(':
			depth++
		case depth > 0 && c == ')':
			depth--
		case depth == 0 && (c == ')' || c == '|' || c == '}' || c <= ' ' && bytes.HasPrefix(text[i+1:], []byte("-}}"))):
			return i
		}
	}
	return len(text)
}

func eachCall(node parse.Node, visit func(*parse.IdentifierNode)) {
	var children []parse.Node
	switch node := node.(type) {
	case *parse.IdentifierNode:
		visit(node)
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
		eachCall(child, visit)
	}
}
