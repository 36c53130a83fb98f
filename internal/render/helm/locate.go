package helm

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
)

// located is a volatile call, and a value without an answer that says where it lands.
type located struct {
	callID
	generated.Value
}

// trials runs a release's templates with throwaway answers.
type trials struct {
	*job
	// answers holds what each call got in the first run, and digests its arguments there.
	answers map[callID]generated.Answer
	digests map[callID]string
}

// run gives one call another answer than in the first run, and with it the calls that take that as an argument.
func (t trials) run(ctx context.Context, changed callID) (rendered, []callID, error) {
	r := newRecorder(func(c call) (generated.Answer, error) {
		first, isKnown := t.answers[c.callID]
		if isKnown && c.callID != changed && t.digests[c.callID] == c.digest() {
			return first, nil
		}
		answer, err := c.unlike(first)
		if !isKnown {
			t.answers[c.callID], t.digests[c.callID] = answer, c.digest()
		}
		return answer, err
	})
	files, err := t.execute(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	return files, r.calls, nil
}

// locate finds where each volatile call lands. It changes one answer at a time and sees which
// fields follow, so it does not matter how a template hashes, cuts or encodes the answer.
func (j *job) locate(ctx context.Context) ([]located, error) {
	t := trials{job: j, answers: map[callID]generated.Answer{}, digests: map[callID]string{}}
	first, calls, err := t.run(ctx, callID{})
	if err != nil {
		return nil, err
	}
	changes := make([][]change, len(calls))
	for i, id := range calls {
		other, _, err := t.run(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("cannot tell where its generated values land: %w", err)
		}
		for _, name := range slices.Sorted(maps.Keys(first)) {
			if first[name] != other[name] {
				changes[i] = append(changes[i], j.changesIn(name, first[name], other[name])...)
			}
		}
	}
	all := slices.Concat(changes...)
	var found []located
	for i, id := range calls {
		value := generated.Value{Release: j.label, Function: id.function, Arguments: t.digests[id]}
		for _, c := range changes[i] {
			value.Fields = append(value.Fields, generated.Field{
				Object: c.object.Kind + "/" + c.stableName(all), Namespace: cmp.Or(c.object.Namespace, j.namespace()), Path: c.path,
				Label: t.labelOf(c), Position: slices.Index(rivalOffsets(c, id.function, calls, changes), len(c.before)),
			})
		}
		// A choice may matter although these two answers gave the same.
		if len(value.Fields) == 0 && id.hasFewAnswers() {
			value.Fields = []generated.Field{{Object: "Template/" + id.template, Position: id.ordinal}}
		}
		if len(value.Fields) > 0 {
			slices.SortFunc(value.Fields, func(a, b generated.Field) int {
				return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Path, b.Path))
			})
			found = append(found, located{id, value})
		}
	}
	return found, nil
}

// change is a field that followed a call's answer.
type change struct {
	object manifest.ID
	path   string
	// before is the field's text up to the first character that changed.
	before string
}

// changesIn compares two outputs of a template.
func (j *job) changesIn(template, first, other string) []change {
	var changes []change
	ours, theirs := j.keptObjects(template, first), j.keptObjects(template, other)
	for i, draft := range ours {
		if len(ours) != len(theirs) {
			changes = append(changes, change{object: draft.ID()})
			continue
		}
		compareFields(nil, draft.Fields, theirs[i].Fields, func(path manifest.Path, a, b string) {
			if len(path) == 2 && path[0].Key == "data" && draft.ID().IsCore("Secret") {
				a, b = decodeOrKeep(a), decodeOrKeep(b)
			}
			shared := 0
			for shared < min(len(a), len(b)) && a[shared] == b[shared] {
				shared++
			}
			changes = append(changes, change{draft.ID(), path.String(), a[:shared]})
		})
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

// stableName returns the object's name, with a * from the first word that is generated.
func (c change) stableName(all []change) string {
	name := c.object.Name
	for _, other := range all {
		if other.object == c.object && other.path == "metadata.name" && len(other.before) < len(name) {
			name = other.before[:strings.LastIndexAny(other.before, "-.")+1] + "*"
		}
	}
	return name
}

// rivalOffsets returns where each call of a function starts in c's field, in order.
func rivalOffsets(c change, function string, calls []callID, changes [][]change) []int {
	var offsets []int
	for i, id := range calls {
		for _, other := range changes[i] {
			if id.function == function && other.object == c.object && other.path == c.path {
				offsets = append(offsets, len(other.before))
			}
		}
	}
	slices.Sort(offsets)
	return offsets
}

// assignedKey finds a key in the config formats that charts write: key: value, key=value and "key": value.
var assignedKey = regexp.MustCompile(`([A-Za-z_][\w.-]*)["']?\s*[:=]`)

// labelOf returns the last key before a change.
func (t trials) labelOf(c change) string {
	text := c.before
	for _, answer := range t.answers {
		text = strings.ReplaceAll(strings.ReplaceAll(text, answer.Certificate, ""), answer.Text, "")
	}
	keys := assignedKey.FindAllStringSubmatch(text, -1)
	if len(keys) == 0 {
		return ""
	}
	return keys[len(keys)-1][1]
}
