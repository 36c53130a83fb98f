package kustomization

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/types"
	k8syaml "sigs.k8s.io/yaml"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Patches applies patches in order.
type Patches struct {
	action
	List []*Patch
}

// Patch is an item of patches, patchesStrategicMerge or patchesJson6902. It has
// either Strategic or Operations, or neither if it is empty.
type Patch struct {
	// At is the item, and Name is what messages call the patch.
	At   Position
	Name string
	// Target is nil for a patch that names its own objects.
	Target  *types.Selector
	Options types.PatchArgs
	// Strategic holds strategic merge patches, and Operations is a JSON patch.
	Strategic  []manifest.Tree
	Operations jsonpatch.Patch
	// LaterOperations holds the documents of a JSON patch after its first, which kustomize does not read.
	LaterOperations jsonpatch.Patch
	// text is that of an inline patch.
	text string
	// Encrypted is the patch's file, if SOPS has encrypted that. Strategic then holds ciphertext, or nothing.
	Encrypted *workspace.Content
	// IsLegacy is true for the two deprecated fields, which kustomize applies a little differently.
	IsLegacy bool
	// IsPostRenderer is true for a post-renderer's patch, and IsRemote for one in a remote base.
	IsPostRenderer, IsRemote bool
}

const (
	inlinePatch = "the inline patch"
	patchForms  = "give an object with its kind and name, or a list of operations; a patch that starts with [ must be strict JSON"
)

// patch loads an item of patches. node, if not nil, is where its inline text is written.
func (k *Kustomization) patch(ctx context.Context, entry types.Patch, at Position, node *yaml.Node) (*Patch, error) {
	p := &Patch{At: at, Name: inlinePatch, Target: entry.Target, IsRemote: k.Files.IsRemote()}
	if entry.Options != nil {
		p.Options = *entry.Options
	}
	text := strings.TrimSpace(entry.Patch)
	switch {
	case (text == "") == (entry.Path == ""):
		return p, at.Errorf("a patch needs exactly one of patch and path").WithFix("give one of them")
	case text != "":
		p.text = text
		return p, p.parse(inline(at.File, text, node))
	}
	content, err := k.read(ctx, entry.Path, at)
	if err != nil {
		return p, err
	}
	p.Name = "the patch " + content.Name
	err = p.parse(manifest.Split(content.Name, content.Data))
	if secret.IsEncrypted(content.Data) {
		// Only its plaintext has to be a patch.
		p.Encrypted, err = &content, nil
	}
	return p, err
}

// Identity is equal for the uses of one patch, even if a parent has copied it into several Flux Kustomizations.
func (p *Patch) Identity() string { return p.Name + " " + p.describe() + " " + p.text }

// Decrypted returns the patch that an encrypted one stands for.
func (p *Patch) Decrypted(plaintext []byte) (*Patch, error) {
	plain := *p
	plain.Strategic, plain.Operations, plain.LaterOperations = nil, nil, nil
	return &plain, plain.parse(manifest.Split(p.Encrypted.Name, plaintext))
}

// jsonPatch loads an item of patchesJson6902.
func (k *Kustomization) jsonPatch(ctx context.Context, entry types.Patch, at Position, node *yaml.Node) (*Patch, error) {
	p, err := k.patch(ctx, entry, at, node)
	p.IsLegacy = true
	switch {
	case err != nil:
		return p, err
	case p.Target == nil || p.Target.Name == "":
		return p, at.Errorf("an item of patchesJson6902 needs a target with a name").WithFix("give the name, or move the item to patches")
	case len(p.Operations) == 0 && p.Encrypted == nil:
		return p, at.Errorf("%s has no JSON patch operations", p.Name).WithFix("give a list of operations, or move the item to patches")
	}
	return p, nil
}

// strategicMergePatches loads patchesStrategicMerge. list, if not nil, is where it is written.
func (k *Kustomization) strategicMergePatches(ctx context.Context, entries []types.PatchStrategicMerge, at Position, list *yaml.Node) (Patches, error) {
	var patches Patches
	count := 0
	for i, entry := range entries {
		var node *yaml.Node
		p := &Patch{At: at, Name: inlinePatch, IsLegacy: true, IsRemote: k.Files.IsRemote()}
		if list != nil {
			node = list.Content[i]
			p.At.Line = node.Line
		}
		documents := inline(at.File, string(entry), node)
		if entry != "" && !isInline(string(entry)) {
			content, err := k.read(ctx, string(entry), p.At)
			if err != nil {
				return patches, err
			}
			p.Name = "the patch " + content.Name
			documents = manifest.Split(content.Name, content.Data)
		}
		var err error
		if p.Strategic, err = manifest.ParseTrees(documents); err != nil {
			return patches, err
		}
		patches.List = append(patches.List, p)
		count += len(p.Strategic)
	}
	if count == 0 {
		return patches, at.Errorf("the strategic merge patches are all empty").WithFix("restore their content, or remove them")
	}
	return patches, nil
}

// parse reads a strategic merge patch, or a JSON patch if the text is a list.
func (p *Patch) parse(documents []manifest.Document) error {
	strategic, strategicErr := manifest.ParseTrees(documents)
	if strategicErr == nil {
		if p.Strategic = strategic; p.Target != nil && len(strategic) > 1 {
			return p.At.Errorf("%s has a target, and holds several patches", p.Name).WithFix("give each patch an item of its own, or remove the target")
		}
		return nil
	}
	lists := 0
	for _, document := range documents {
		values, err := document.Decode()
		if err = cmp.Or(err, document.CheckNoBreakSpaces()); err != nil {
			return err
		}
		if len(values) == 0 {
			continue
		}
		if _, isList := values[0].([]any); !isList && lists == 0 {
			return strategicErr
		}
		operations, err := decodeOperations(document.Text)
		if err != nil || len(values) > 1 {
			return p.At.Errorf("%s is neither a strategic merge patch nor a JSON patch", p.Name).WithFix(patchForms)
		}
		if lists++; lists == 1 {
			p.Operations = operations
		} else {
			p.LaterOperations = append(p.LaterOperations, operations...)
		}
	}
	if p.Target == nil {
		return p.At.Errorf("%s is a JSON patch, and has no target", p.Name).WithFix("give it a target")
	}
	return nil
}

func decodeOperations(text []byte) (jsonpatch.Patch, error) {
	if !bytes.HasPrefix(text, []byte("[")) {
		var err error
		if text, err = k8syaml.YAMLToJSON(text); err != nil {
			return nil, err
		}
	}
	return jsonpatch.DecodePatch(text)
}

// Unmatched returns the finding for a patch that has changed nothing.
func (p *Patch) Unmatched() finding.Finding {
	unmatched := p.At.Findingf(finding.PatchUnmatched, "%s (%s) matches no object", p.Name, p.describe()).
		WithFix("correct its target, or remove it")
	switch {
	case len(p.Strategic)+len(p.Operations) == 0:
		unmatched = p.At.Findingf(finding.PatchUnmatched, "%s is empty", p.Name).
			WithFix("restore its content, or remove it")
	case p.IsPostRenderer:
		unmatched = unmatched.At("", 0).
			WithFix("correct its target, or remove it; a namespace that the chart leaves out is not there yet")
	}
	unmatched.Field = p.describe()
	// Only its owners can change a remote base.
	if p.IsRemote {
		unmatched.Severity = finding.Note
	}
	return unmatched
}

// describe says which objects a patch is for, such as "kind Deployment, name web".
func (p *Patch) describe() string {
	var parts []string
	if t := p.Target; t != nil {
		for _, part := range [][2]string{
			{"group", t.Group}, {"version", t.Version}, {"kind", t.Kind}, {"namespace", t.Namespace}, {"name", t.Name},
			{"labelSelector", t.LabelSelector}, {"annotationSelector", t.AnnotationSelector},
		} {
			if part[1] != "" {
				parts = append(parts, fmt.Sprintf("%s %s", part[0], part[1]))
			}
		}
		return strings.Join(parts, ", ")
	}
	for _, tree := range p.Strategic {
		parts = append(parts, tree.ID().String())
	}
	return strings.Join(parts, ", ")
}
