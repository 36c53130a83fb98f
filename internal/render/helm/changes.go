package helm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
)

// change is a part of a field that followed the answer of a call.
type change struct {
	function string
	object   manifest.ID
	// path has [] for each list item without a name, since an index moves when an item is added. items holds those indexes.
	path  string
	items []int
	// index is that of the object in its template.
	template string
	index    int
	// text is the whole field, and changed from start to end. other is what it became.
	text, other string
	start, end  int
	// isInsertion is true if one text is the other with a part left out. Where that part starts is then not certain.
	isInsertion bool
}

// changesIn compares two outputs of a template.
func changesIn(template string, ours, theirs []manifest.Draft) []change {
	var changes []change
	for i, draft := range ours {
		whole := change{object: draft.ID(), template: template, index: i}
		if len(ours) != len(theirs) {
			changes = append(changes, whole)
			continue
		}
		compareFields(nil, draft.Fields, theirs[i].Fields, func(path manifest.Path, a, b string) { changes = append(changes, whole.at(path, a, b)) })
	}
	if len(ours) == 0 && len(theirs) > 0 {
		changes = append(changes, change{object: manifest.ID{Kind: "Template", Name: template}})
	}
	return changes
}

// keptObjects returns a template's objects, without the hooks that are dropped later.
func (j *job) keptObjects(template, text string) []manifest.Draft {
	var kept []manifest.Draft
	for _, document := range split(text, j.HelmVersion) {
		drafts, _ := manifest.Document{File: template, Text: []byte(document)}.Drafts() // The real render reports broken YAML.
		for _, draft := range drafts {
			hook := manifest.HookOf(draft)
			if !j.skips(hook) && (j.Raw || len(hook) == 0 || hook.On("install") || hook.On("upgrade")) {
				kept = append(kept, draft)
			}
		}
	}
	return kept
}

// compareFields reports each scalar that differs, and each mapping or list that differs in its keys or length.
func compareFields(path manifest.Path, a, b any, report func(path manifest.Path, a, b string)) {
	mapA, isMap := a.(manifest.Map)
	mapB, _ := b.(manifest.Map)
	listA, isList := a.([]any)
	listB, _ := b.([]any)
	switch {
	case isMap && slices.Equal(manifest.Keys(mapA), manifest.Keys(mapB)):
		for _, key := range manifest.Keys(mapA) {
			compareFields(append(path, manifest.Key(key)), mapA[key], mapB[key], report)
		}
	case isList && len(listA) == len(listB):
		for i := range listA {
			step := manifest.Item(i, listA[i])
			if step != manifest.Item(i, listB[i]) {
				step = manifest.Index(i)
			}
			compareFields(append(path, step), listA[i], listB[i], report)
		}
	case isMap || isList:
		report(path, "", "")
	case fmt.Sprint(a) != fmt.Sprint(b):
		report(path, fmt.Sprint(a), fmt.Sprint(b))
	}
}

func decodeOrKeep(text string) string {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		return string(decoded)
	}
	return text
}

// at returns the change of one field from a to b.
func (c change) at(path manifest.Path, a, b string) change {
	if len(path) == 2 && path[0].Key == "data" && c.object.IsCore("Secret") {
		a, b = decodeOrKeep(a), decodeOrKeep(b)
	}
	path = slices.Clone(path)
	for i, step := range path {
		if step == manifest.Index(step.Index) {
			path[i].Key, c.items = "", append(c.items, step.Index)
		}
	}
	c.path = path.String()
	c.text = a
	c.other = b
	c.end = len(a)
	for c.start < min(len(a), len(b)) && a[c.start] == b[c.start] {
		c.start++
	}
	for other := len(b); c.end > c.start && other > 0 && a[c.end-1] == b[other-1]; other-- {
		c.end--
	}
	c.isInsertion = len(a) != len(b) && c.end-c.start <= max(0, len(a)-len(b))
	return c
}

// changeIndex holds the changes of a release by their fields.
type changeIndex map[fieldKey][]change

type fieldKey struct {
	object manifest.ID
	path   string
}

func (x changeIndex) add(c change) {
	x[fieldKey{c.object, c.path}] = append(x[fieldKey{c.object, c.path}], c)
}

// inSameField returns the changes to the field of c, and c among them.
func (c change) inSameField(all changeIndex) []change { return all[fieldKey{c.object, c.path}] }

// isWhollyRandom reports whether the field holds random text, and nothing that the user or a hash of passwords decides.
func (c change) isWhollyRandom(all changeIndex) bool {
	rest := []byte(c.text)
	for _, other := range c.inSameField(all) {
		if !isRandom(other.function) {
			return false
		}
		copy(rest[other.start:], strings.Repeat("0", other.end-other.start))
	}
	// Text before "=" names the value, as in an env file.
	isAssignment := strings.Contains(strings.TrimRight(string(rest), "="), "=")
	return len(rest) > 0 && !isAssignment && strings.Trim(string(rest), generatedCharacters+passwordSymbols) == ""
}

// passwordSymbols are what a chart adds to a password to meet a policy. A URL or a file has others too.
const passwordSymbols = "=-_!#$%*"

const (
	// generatedCharacters may be part of a value although two answers share them by chance.
	generatedCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	maxLabelLength      = 100
)

// field describes the change in a way that holds for every run. all holds the release's other changes too.
func (c change) field(all changeIndex, namespace string) generated.Field {
	name, labelStart, position := c.object.Name, 0, 0
	for _, other := range all[fieldKey{c.object, "metadata.name"}] {
		if other.start < len(name) {
			name = other.text[:strings.LastIndexAny(other.text[:other.start], "-.")+1] + "*"
		}
	}
	for _, other := range c.inSameField(all) {
		// Two changes that overlap, as a certificate and its CA do, have no order.
		order := slices.Compare(other.items, c.items)
		if order > 0 || order == 0 && (other.end > c.start || other.start == c.start) {
			continue
		}
		if other.function == c.function {
			position++
		}
		if order == 0 {
			labelStart = max(labelStart, other.end)
		}
	}
	label := strings.TrimRight(c.text[labelStart:c.start], generatedCharacters)
	if labelStart > 0 {
		label = strings.TrimLeft(label, generatedCharacters+"=")
	}
	label = strings.Join(strings.Fields(strings.ReplaceAll(label, "\n", generated.LineBreak)), " ")
	return generated.Field{
		Object: c.object.Kind + "/" + name, Namespace: cmp.Or(c.object.Namespace, namespace), Path: c.path,
		Label: strings.ToValidUTF8(label[max(0, len(label)-maxLabelLength):], ""), Position: position,
	}
}
