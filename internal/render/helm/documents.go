package helm

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/releaseutil"

	"gitops-build/internal/manifest"
)

// Document is one YAML document of a chart's output.
type Document struct {
	manifest.Outline
	FromCRDs bool
	// Hook is empty unless the document is a hook.
	Hook manifest.Hook
}

// Drafts returns copies of the objects in documents.
func Drafts(documents []Document) []manifest.Draft {
	var drafts []manifest.Draft
	for _, document := range documents {
		for _, draft := range document.Drafts {
			draft = draft.Clone()
			draft.NoPrune = document.FromCRDs
			drafts = append(drafts, draft)
		}
	}
	return drafts
}

// Trees returns the objects in documents as nodes, which the caller must not change.
func Trees(documents []Document) []manifest.Tree {
	var trees []manifest.Tree
	for _, document := range documents {
		for _, tree := range document.Trees() {
			tree.NoPrune = document.FromCRDs
			trees = append(trees, tree)
		}
	}
	return trees
}

// documents returns the output in Helm's order: CRDs, objects by kind, then
// hooks. It takes from known what has been parsed already.
func (j *job) documents(files rendered, known []Document) ([]Document, error) {
	var texts []manifest.Document
	if j.IncludeCRDs {
		texts = j.crdTexts()
	}
	crds := len(texts)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, text := range split(files[name]) {
			texts = append(texts, manifest.Document{File: j.origin(name), Text: []byte(text + "\n")})
		}
	}
	outlines, err := parseAll(texts, known)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for i, outline := range outlines {
		document := Document{Outline: outline, FromCRDs: i < crds}
		if len(outline.Drafts) == 1 && !document.FromCRDs {
			document.Hook = manifest.HookOf(outline.Drafts[0])
		}
		if !document.Hook.Known() && !j.NoHooks {
			j.unknownHooks = append(j.unknownHooks, outline.Drafts[0])
		}
		if len(outline.Drafts) > 0 && !j.skips(document.Hook) {
			documents = append(documents, document)
		}
	}
	slices.SortStableFunc(documents, compareForInstall)
	return documents, nil
}

func parseAll(texts []manifest.Document, known []Document) ([]manifest.Outline, error) {
	byFile := map[string][]manifest.Outline{}
	for _, document := range known {
		byFile[document.Whole.File] = append(byFile[document.Whole.File], document.Outline)
	}
	reused := map[int]manifest.Outline{}
	for i, text := range texts {
		for _, outline := range byFile[text.File] {
			if string(outline.Whole.Text) == string(text.Text) {
				reused[i], texts[i].Text = outline, nil
			}
		}
	}
	outlines, err := manifest.Outlines(texts)
	if e, ok := errors.AsType[*manifest.Error](err); ok && e.Line == 0 {
		e.Cause, e.Advice = "in its output: "+e.Cause, "correct the template, or the values that it prints"
	}
	if err != nil {
		return nil, err
	}
	for i, outline := range reused {
		outlines[i] = outline
	}
	return outlines, nil
}

// split cuts a template's output as Helm does, which is more lenient than YAML:
// anything may follow the "---", and space around a document is dropped.
func split(text string) []string {
	var documents []string
	for part := range strings.SplitSeq("\n"+strings.TrimSpace(text), "\n---") {
		if part = strings.TrimSpace(part); part != "" {
			documents = append(documents, part)
		}
	}
	return documents
}

func (j *job) skips(hook manifest.Hook) bool {
	return len(hook) > 0 && (j.NoHooks || !hook.Known() || j.SkipTests && hook.On("test"))
}

func compareForInstall(a, b Document) int {
	if a.FromCRDs || b.FromCRDs || len(a.Hook) > 0 != (len(b.Hook) > 0) {
		return cmp.Compare(a.stage(), b.stage())
	}
	return cmp.Or(cmp.Compare(installRank(a.kind()), installRank(b.kind())), cmp.Compare(a.kind(), b.kind()))
}

func (d Document) stage() int {
	switch {
	case d.FromCRDs:
		return 0
	case len(d.Hook) == 0:
		return 1
	}
	return 2
}

func (d Document) kind() string {
	if len(d.Drafts) > 1 {
		return "List"
	}
	return manifest.GetString(d.Drafts[0].Fields, "kind")
}

func installRank(kind string) int {
	if i := slices.Index(releaseutil.InstallOrder, kind); i >= 0 {
		return i
	}
	return len(releaseutil.InstallOrder)
}

func (j *job) crdTexts() []manifest.Document {
	var texts []manifest.Document
	for _, crd := range j.chart.CRDObjects() {
		texts = append(texts, manifest.Split(j.origin(strings.ReplaceAll(crd.Filename, `\`, "/")), crd.File.Data)...)
	}
	return texts
}

// crdHeads reads the crds folders for what they define. Helm would not parse
// them at all here, so a broken one is passed over.
func (j *job) crdHeads() []manifest.Draft {
	var heads []manifest.Draft
	for _, text := range j.crdTexts() {
		short, _ := text.CutSchemas()
		drafts, _ := short.Drafts()
		heads = append(heads, drafts...)
	}
	return heads
}
