package flux

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// values follows helm-controller step by step. It merges the inline values
// before each targetPath and again at the end, sharing their nested mappings and
// lists, and which of the two wins a conflict follows from that.
func (r *release) values() (manifest.Map, error) {
	inline := manifest.Map{}
	if r.Spec.Values != nil {
		var err error
		if inline, _, err = helm.ParseValues("spec.values", r.Spec.Values.Raw, helm.Helm4); err != nil {
			return nil, err
		}
	}
	values := manifest.Map{}
	for _, ref := range r.Spec.ValuesFrom {
		id := manifest.ID{Kind: ref.Kind, Namespace: r.Namespace, Name: ref.Name}
		name := fmt.Sprintf("%s of %s", ref.GetValuesKey(), nameOf(id))
		content, found, err := r.content(id, ref)
		switch {
		case err != nil || !found:
		case ref.TargetPath != "":
			values = manifest.Merge(values, inline)
			err = r.setPath(values, ref, name, content)
		case r.helm.Vault.IsPlaceholder(content):
			r.lacksValues = true
			r.inexact("%s is encrypted as a whole, so without a key none of its objects can be checked", name)
		default:
			var more manifest.Map
			more, err = r.valuesFiles.Parse(workspace.Content{Name: name, Data: []byte(content)})
			values = manifest.Merge(values, more)
		}
		if err != nil {
			return nil, fmt.Errorf("valuesFrom: %w", err)
		}
	}
	return manifest.Merge(values, inline), nil
}

// content returns the text that an entry of valuesFrom names. It is not found
// only if the entry is optional.
func (r *release) content(id manifest.ID, ref helmv2.ValuesReference) (text string, found bool, err error) {
	if !id.IsCore("ConfigMap") && !id.IsCore("Secret") {
		return "", false, fault.Errorf("the kind cannot be %q", id.Kind).WithFix("use ConfigMap or Secret")
	}
	named := r.round.find(id)
	object := withData(named, r.round.find)
	ok := object != nil
	if named == nil && ref.Optional {
		r.report(finding.New(finding.HelmReleaseInexact,
			"%s: the optional %s is not available, so its values are left out", r.id, nameOf(id)).As(finding.Note).
			WithFix("if the cluster has it, pass it with --with-objects"))
		return "", false, nil
	}
	fields, err := manifest.Map(nil), errMissing(id)
	if ok {
		fields, err = r.round.open(object)
	}
	if r.round.InspectsReleases && (!ok || errors.Is(err, secret.ErrNoDataKey)) {
		r.omitsValues = true
		r.inexact("it is rendered without some of its values: %v", err)
		return "", false, nil
	}
	if err != nil {
		return "", false, err
	}
	r.hasPlaceholder = r.hasPlaceholder || object.hasPlaceholder()
	r.hasPrivateInput = r.hasPrivateInput || object.isPrivate()
	key := ref.GetValuesKey()
	if text, ok := manifest.Get(fields, "stringData", key).(string); ok && id.IsCore("Secret") {
		return text, true, nil
	}
	text, found = manifest.Get(fields, "data", key).(string)
	switch {
	case !found && !ref.Optional:
		return "", false, fault.Errorf("%s has no key %q that holds text", nameOf(id), key).
			At(object.Origin, object.Line).WithFix("add the key, or correct valuesKey")
	case id.IsCore("ConfigMap") || r.helm.Vault.IsPlaceholder(text):
		return text, found, nil
	}
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", false, fault.Errorf("data.%s of %s is not base64", key, nameOf(id)).At(object.Origin, object.Line).
			WithFix("encode it, or use stringData")
	}
	return string(decoded), found, nil
}

func (r *release) setPath(values manifest.Map, ref helmv2.ValuesReference, name, content string) error {
	plain, err := r.vault.Open(name, []byte(content), secret.AsIs)
	if err != nil {
		return err
	}
	content = string(plain)
	set, path := helm.Set, ref.TargetPath
	switch quote := content[:min(1, len(content))]; {
	case ref.Literal:
		set, content = helm.SetString, escapeForSet.Replace(content)
	case (quote == `"` || quote == "'") && strings.HasSuffix(content, quote):
		set, content = helm.SetString, strings.Trim(content, `"'`)
	}
	// The parser's error would quote the content.
	if set(path+"="+content, values) != nil {
		return fault.Errorf("%s cannot be set at %s", name, path).WithFix("correct targetPath; content with commas needs literal: true")
	}
	return nil
}

var escapeForSet = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`)
