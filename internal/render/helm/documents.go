package helm

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	helm3release "helm.sh/helm/v3/pkg/releaseutil"
	helm4release "helm.sh/helm/v4/pkg/release/v1/util"

	"gitops-build/internal/fault"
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
// hooks. It notes the dropped hooks in output, and takes from there what has been parsed already.
func (j *job) documents(files rendered, output *Output) ([]Document, error) {
	var texts []manifest.Document
	if j.IncludeCRDs {
		texts = j.crdTexts()
	}
	crds := len(texts)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, text := range split(files[name], j.HelmVersion) {
			texts = append(texts, manifest.Document{File: j.origin(name), Text: []byte(text)})
		}
	}
	outlines, err := parseAll(texts, output.documents)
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
			output.unknownHooks = append(output.unknownHooks, outline.Drafts[0])
		}
		if len(outline.Drafts) > 0 && !j.skips(document.Hook) {
			documents = append(documents, document)
		}
	}
	slices.SortStableFunc(documents, j.compareForInstall)
	if !j.Raw {
		documents, output.shadowedHooks = j.dropShadowedHooks(documents)
	}
	return documents, nil
}

// dropShadowedHooks drops each install or upgrade hook that has the name of a plain object. A chart makes such
// a pair to have a ServiceAccount or Secret ready for its other hooks, and the plain one stays.
func (j *job) dropShadowedHooks(documents []Document) (kept []Document, dropped []manifest.Draft) {
	idOf := func(draft manifest.Draft) manifest.ID {
		id := draft.ID()
		id.Namespace = cmp.Or(id.Namespace, j.namespace())
		return id
	}
	plain := map[manifest.ID]bool{}
	for _, document := range documents {
		if (document.Hook.On("install") || document.Hook.On("upgrade")) && plain[idOf(document.Drafts[0])] {
			dropped = append(dropped, document.Drafts[0])
			continue
		}
		kept = append(kept, document)
		for _, draft := range document.Drafts {
			plain[idOf(draft)] = plain[idOf(draft)] || len(document.Hook) == 0
		}
	}
	return kept, dropped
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
	if template, line := fault.Position(err); errors.Is(err, manifest.ErrInvalid) && line == 0 {
		message := template + ": in its output: " + strings.TrimPrefix(err.Error(), template+": ")
		return nil, fault.Errorf("%s", message).At(template, 0).OfKind(manifest.ErrInvalid).
			WithFix("%s", "correct the template, or the values that it prints")
	}
	if err != nil {
		return nil, err
	}
	for i, outline := range reused {
		outlines[i] = outline
	}
	return outlines, nil
}

// split cuts a template's output as Helm does, which is more lenient than YAML: anything
// may follow the "---". Helm 3 drops the space around a document, and Helm 4 only that before it.
func split(text string, version Major) []string {
	var documents []string
	parts := strings.Split("\n"+strings.TrimLeftFunc(text, unicode.IsSpace), "\n---")
	for i, part := range parts {
		if part = strings.TrimLeftFunc(part, unicode.IsSpace); part == "" {
			continue
		}
		if version == Helm3 {
			part = strings.TrimSpace(part)
		} else if i < len(parts)-1 {
			part += "\n"
		}
		documents = append(documents, part+"\n")
	}
	return documents
}

func (j *job) skips(hook manifest.Hook) bool {
	return len(hook) > 0 && (j.NoHooks || !hook.Known() || j.SkipTests && hook.On("test"))
}

func (j *job) compareForInstall(a, b Document) int {
	if a.FromCRDs || b.FromCRDs || len(a.Hook) > 0 != (len(b.Hook) > 0) {
		return cmp.Compare(a.stage(), b.stage())
	}
	return cmp.Or(cmp.Compare(j.installRank(a.kind()), j.installRank(b.kind())), cmp.Compare(a.kind(), b.kind()))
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

func (j *job) installRank(kind string) int {
	order := []string(helm3release.InstallOrder)
	if j.HelmVersion == Helm4 {
		order = helm4release.InstallOrder
	}
	if i := slices.Index(order, kind); i >= 0 {
		return i
	}
	return len(order)
}

func (j *job) crdTexts() []manifest.Document {
	var texts []manifest.Document
	for _, crd := range j.chart.CRDObjects() {
		texts = append(texts, manifest.Split(j.origin(strings.ReplaceAll(crd.Filename, `\`, "/")), crd.File.Data)...)
	}
	return texts
}

// crdHeads reads the crds directories for what they define. Helm would not parse
// them at all here, so a broken one is skipped.
func (j *job) crdHeads() (heads []manifest.Draft, texts map[manifest.ID][]byte) {
	texts = map[manifest.ID][]byte{}
	for _, text := range j.crdTexts() {
		short, _ := text.CutSchemas()
		drafts, _ := short.Drafts()
		for _, draft := range drafts {
			texts[manifest.KindDefinedBy(draft.Fields)] = text.Text
		}
		heads = append(heads, drafts...)
	}
	return heads, texts
}
