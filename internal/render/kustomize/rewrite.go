package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// frame is a kustomization that is being built.
type frame struct {
	*file
	// nearest is the namespace of this kustomization, else of the nearest around it.
	nearest string
	// outermost is the kustomization whose namespace plain objects end up in, or nil.
	outermost *file
	// remotes names the remote bases that are yet to be cloned, in order.
	remotes []string
	// relayed holds generators of our own making, which run before the user's.
	relayed []string
}

// enter returns the text that kustomize gets for a kustomization.
func (r *run) enter(f *file) ([]byte, error) {
	current := &frame{file: f, nearest: f.Namespace}
	if len(r.stack) > 0 {
		parent := r.stack[len(r.stack)-1]
		current.nearest, current.outermost = cmp.Or(f.Namespace, parent.nearest), parent.outermost
	} else {
		r.top = f
	}
	if current.outermost == nil && f.Namespace != "" {
		current.outermost = f
	}
	r.stack = append(r.stack, current)
	for _, field := range f.deprecated {
		r.env.Report(manifest.NewFinding(manifest.DeprecatedField, manifest.SeverityNote, "%s uses %s, which kustomize has deprecated", f.name, field).
			At(f.name, f.lineWith(field+":")).WithFix("run kustomize edit fix"))
	}
	for _, step := range []func(*frame) error{r.offerOpenAPI, r.offerFiles, r.offerGenerated, r.offerResources, r.offerCharts, r.offerPlugins} {
		if err := step(current); err != nil {
			return nil, err
		}
	}
	// Validators are read last, so an empty one tells when this kustomization is done.
	f.Validators = append(f.Validators, r.virtual.add(&virtualFile{content: func() ([]byte, error) {
		r.stack = r.stack[:len(r.stack)-1]
		return nil, nil
	}}))
	return toYAML(f.Kustomization)
}

// toYAML writes JSON, with escapes for the characters that YAML forbids or folds.
func toYAML(k types.Kustomization) ([]byte, error) {
	data, err := json.Marshal(k)
	text := make([]byte, 0, len(data))
	for _, c := range string(data) {
		if c >= 0x7F && c <= 0x9F || c == 0xFEFF || c == 0xFFFE || c == 0xFFFF {
			text = fmt.Appendf(text, `\u%04x`, c)
		} else {
			text = append(text, string(c)...)
		}
	}
	return text, err
}

// wrap returns a virtual folder that holds f. It lies at the top of the file
// system, since kustomize refuses a base that is above its kustomization.
func (r *run) wrap(f *file) string {
	f.SortOptions = &types.SortOptions{Order: types.FIFOSortOrder}
	top := filepath.VolumeName(r.env.Files.Root()) + string(filepath.Separator)
	f.dir = filepath.Join(top, r.virtual.add(&virtualFile{name: f.name, kustomization: f}))
	for _, entries := range [][]string{f.Resources, f.Components} {
		for i, entry := range entries {
			if relative, err := filepath.Rel(f.dir, entry); err == nil {
				entries[i] = relative
			}
		}
	}
	return f.dir
}

// read returns a file that a kustomization names, with errors at the line that names it.
func (r *run) read(f *frame, entry string) ([]byte, string, error) {
	data, name, err := r.env.Read(r.ctx, f.reader, f.dir, entry)
	if err != nil {
		return nil, "", f.errorf(f.lineWith(entry), "%w", err)
	}
	return data, name, nil
}

func (r *run) offerOpenAPI(f *frame) error {
	if len(f.OpenAPI) == 0 {
		return nil
	}
	if !r.alone {
		r.alone, r.keepSchemas = true, true
		return errReplan
	}
	if entry := f.OpenAPI["path"]; entry != "" {
		data, name, err := r.read(f, entry)
		if err != nil {
			return err
		}
		f.OpenAPI["path"] = r.virtual.addData(entry, name, data)
	}
	return nil
}

// offerFiles reads patches and the like, so that their faults are told in our
// words, and learns whether they could reach a CRD's schema.
func (r *run) offerFiles(f *frame) error {
	reaches := f.reachesSchemas()
	texts := f.inlinePatches()
	for _, field := range f.yamlFiles() {
		if *field == "" {
			continue
		}
		data, name, err := r.read(f, *field)
		if err != nil {
			return err
		}
		texts = append(texts, manifest.Split(name, data)...)
		*field = r.virtual.addData(*field, name, manifest.UTF8(data))
	}
	for _, text := range texts {
		values, err := text.Decode()
		if err != nil {
			return err
		}
		for _, value := range values {
			if fields, ok := value.(manifest.Map); ok {
				r.env.Vault.RedactInErrors(fields)
				r.lastPatches = append(r.lastPatches, manifest.Draft{Fields: fields, Origin: text.File, Line: text.Line})
			}
		}
		reaches = reaches || mentionsSchemaPath(values)
	}
	if f.derivesValues(texts) {
		r.env.Derives()
	}
	if reaches {
		return r.needSchemas()
	}
	return nil
}

// derivesValues reports whether the kustomization, with the texts of its patches
// and replacements, may cut a value into parts or hash it into a name.
func (f *file) derivesValues(texts []manifest.Document) bool {
	return len(f.Transformers)+len(f.Generators) > 0 || slices.ContainsFunc(append(texts, manifest.Document{Text: f.text}), func(doc manifest.Document) bool {
		return bytes.Contains(doc.Text, []byte("delimiter")) || bytes.Contains(doc.Text, []byte("behavior"))
	})
}

func (f *file) inlinePatches() []manifest.Document {
	var docs []manifest.Document
	add := func(text string) {
		for _, doc := range manifest.Split(f.name, []byte(text)) {
			doc.Line = 0
			if first := f.lineWith(text); first > 0 && strings.Contains(text, "\n") {
				doc.Line = first
			}
			docs = append(docs, doc)
		}
	}
	for _, patch := range slices.Concat(f.Patches, f.PatchesJson6902) {
		add(patch.Patch)
	}
	for _, patch := range f.PatchesStrategicMerge {
		if isInline(string(patch)) {
			add(string(patch))
		}
	}
	return docs
}

// offerGenerated prepares configMapGenerator and secretGenerator.
func (r *run) offerGenerated(f *frame) error {
	generators := f.generators()
	for _, kind := range []string{"ConfigMap", "Secret"} {
		for _, args := range generators[kind] {
			r.sources.notePlain(manifest.ID{Kind: kind, Name: args.Name}, f.name, f.lineWith("name: "+args.Name))
			if err := r.offerSources(f, kind, &args.KvPairSources); err != nil {
				return err
			}
		}
	}
	return nil
}

// offerSources decrypts envs, which Flux cannot once they are split into keys.
// Encrypted files stay as they are, for Flux to decrypt.
func (r *run) offerSources(f *frame, kind string, sources *types.KvPairSources) error {
	pairs := slices.Clone(sources.LiteralSources)
	for i, entry := range sources.EnvSources {
		data, name, err := r.read(f, entry)
		if err != nil {
			return err
		}
		if data, err = r.env.Vault.Open(name, manifest.UTF8(data), secret.AsEnv); err != nil {
			return err
		}
		if strings.Contains(string(data), "="+secret.CiphertextPrefix) {
			return f.errorf(f.lineWith(entry), "%s holds SOPS ciphertext, but no SOPS metadata to decrypt it with", name).
				WithFix("restore the file's sops_ lines, or encrypt it again")
		}
		pairs = append(pairs, strings.Split(string(data), "\n")...)
		sources.EnvSources[i] = r.virtual.addData(entry, name, data)
	}
	for i, source := range sources.FileSources {
		key, entry := keyAndPath(source)
		data, name, err := r.read(f, entry)
		if err != nil {
			return err
		}
		if httpclient.IsURL(entry) {
			sources.FileSources[i] = key + "=" + r.virtual.addData(entry, name, data)
		}
	}
	for _, pair := range pairs {
		value := pair[strings.Index(pair, "=")+1:]
		r.env.Vault.RedactInErrors(manifest.Map{"kind": kind, "stringData": manifest.Map{"": value}})
	}
	return nil
}
