package flux

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/envsubst"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// unknowns says of each variable that stays as a placeholder why its value is not known.
type unknowns map[string]string

var placeholder = regexp.MustCompile(`\$\{#?([_a-zA-Z][_a-zA-Z0-9]*)`)

// in returns the unknown variables that a text holds.
func (u unknowns) in(text string) []string {
	var names []string
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		if u[match[1]] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// firstIn returns an unknown variable that is anywhere in a value, or "".
func (u unknowns) firstIn(value any) string {
	if len(u) == 0 {
		return ""
	}
	return cmp.Or(u.in(fmt.Sprint(value))...)
}

// postBuild holds the variables of one Kustomization. A nil one replaces nothing.
type postBuild struct {
	vault  *secret.Vault
	values Variables
	// unknown holds the variables that have a value which we cannot read.
	unknown unknowns
	// isPrivate holds the variables whose values may have been decrypted.
	isPrivate map[string]bool
	// anyOther, if not empty, says why each other variable may have a value too.
	anyOther string

	mu sync.Mutex
	// kept holds the variables that have stayed as placeholders, and unset the first object that uses each variable without a value.
	kept  unknowns
	unset map[string]manifest.Draft
	// unsetUses is unset as it was when the rounds ended.
	unsetUses []cluster.Use
}

// placeholders returns the unknown variables that the unit's objects may hold.
func (u *unit) placeholders() unknowns {
	if u.variables == nil {
		return u.inherited
	}
	u.variables.mu.Lock()
	defer u.variables.mu.Unlock()
	all := maps.Clone(u.variables.kept)
	maps.Copy(all, u.inherited)
	return all
}

// hasPlaceholderIn reports whether a part of one of the unit's objects holds a variable whose value is not known.
func (u *unit) hasPlaceholderIn(value any) bool {
	if u.leavesVariables {
		return placeholder.MatchString(fmt.Sprint(value))
	}
	return u.placeholders().firstIn(value) != ""
}

var variableName = regexp.MustCompile(`^[_a-zA-Z][_a-zA-Z0-9]*$`)

// loadVariables reads substituteFrom in order, and then substitute. A later value replaces an earlier one.
func (r *round) loadVariables(k *fluxKustomization) (*postBuild, error) {
	spec := k.spec.PostBuild
	if spec == nil {
		return nil, nil
	}
	p := &postBuild{
		vault: r.Helm.Vault, values: Variables{}, unknown: unknowns{}, kept: unknowns{},
		unset: map[string]manifest.Draft{}, isPrivate: map[string]bool{},
	}
	for _, ref := range spec.SubstituteFrom {
		id := manifest.ID{Kind: ref.Kind, Namespace: k.id.Namespace, Name: ref.Name}
		if err := r.loadFrom(p, id, ref.Optional); err != nil {
			return nil, err
		}
	}
	maps.Copy(p.values, spec.Substitute)
	if len(p.values)+len(p.unknown) == 0 && p.anyOther == "" && spec.SubstituteStrategy != kustomizev1.SubstituteStrategyAlways {
		return nil, nil
	}
	// What the parent could not replace in this Kustomization's patches is now in its objects.
	for name, reason := range k.inherited {
		if (unknowns{name: reason}).firstIn(k.definition.Fields["spec"]) != "" {
			p.unknown[name] = reason
		}
	}
	for name, value := range r.Variables {
		if _, isSet := p.values[name]; !isSet {
			p.values[name] = value
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(p.values)), slices.Sorted(maps.Keys(p.unknown))) {
		if !variableName.MatchString(name) {
			return nil, fault.Errorf("%q cannot name a variable, and Flux fails on it", name).WithFix("use letters, digits and underscores in each key that postBuild reads")
		}
	}
	return p, nil
}

func (r *round) loadFrom(p *postBuild, id manifest.ID, isOptional bool) error {
	named := r.lookUp(id)
	object := withData(named, r.lookUp)
	switch {
	case !id.IsCore("ConfigMap") && !id.IsCore("Secret"):
		return fault.Errorf("substituteFrom cannot have the kind %q", id.Kind).WithFix("use ConfigMap or Secret")
	case named == nil && isOptional:
		return nil
	case named == nil:
		p.anyOther = nameOf(id) + " is not in this repository"
		return nil
	case object == nil || named.ID() != id:
		p.anyOther = nameOf(id) + " is made in the cluster"
		return nil
	}
	fields, err := object.owner.open(r.Helm.Vault, object.Draft)
	if errors.Is(err, errNoKey) {
		// SOPS leaves the names in the clear.
		fields, err = object.Fields, nil
	}
	for _, field := range []string{"data", "stringData"} {
		for name, value := range manifest.GetMap(fields, field) {
			text := fmt.Sprint(cmp.Or[any](value, ""))
			p.isPrivate[name] = object.isPrivate()
			switch {
			case secret.IsCiphertext(text):
				delete(p.values, name)
				p.unknown[name] = nameOf(id) + " is encrypted, and no available key decrypts it"
			case field == "data" && id.IsCore("Secret"):
				p.setEncoded(name, text, object)
			default:
				p.values[name] = text
			}
			if object.owner != nil {
				p.inheritFrom(object.owner, text)
			}
		}
	}
	return err
}

func (p *postBuild) setEncoded(name, text string, from *appliedObject) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil || secret.IsEncrypted(decoded) {
		delete(p.values, name)
		p.unknown[name] = fmt.Sprintf("data.%s of %s cannot be read here", name, nameOf(from.ID()))
		return
	}
	p.values[name] = string(decoded)
}

// inheritFrom notes the placeholders in a value that another Kustomization has applied.
func (p *postBuild) inheritFrom(owner *unit, value string) {
	if strings.Contains(value, "${") {
		theirs := owner.placeholders()
		for _, name := range theirs.in(value) {
			p.kept[name] = theirs[name]
		}
	}
}

// substituteIn replaces the variables in an object. An expression with an unknown variable stays as it is.
func (p *postBuild) substituteIn(draft manifest.Draft) (manifest.Draft, error) {
	if p == nil || isSubstitutionOff(draft) || !hasDollar(draft.Fields) {
		return draft, nil
	}
	used := manifest.Map{}
	var expressions []string
	text := replaceExpressions(string(manifest.Print(draft.Fields)), func(expression string) string {
		names := variablesIn(expression)
		if p.keep(names) {
			return strings.ReplaceAll(expression, "$", "$$")
		}
		for _, name := range names {
			used[name] = p.values[name]
			draft.IsPrivate = draft.IsPrivate || p.isPrivate[name]
		}
		if _, err := p.values.evaluate(expression); err != nil {
			p.noteUnset(names, draft)
		}
		expressions = append(expressions, expression)
		return expression
	})
	// Before Flux 2.9, a variable that nothing sets is empty.
	evaluate := func(text string, values any) (string, error) {
		return envsubst.Eval(text, func(name string) (string, bool) {
			return strings.ReplaceAll(manifest.GetString(values.(manifest.Map), name), "\n", ""), true
		})
	}
	replaced, err := evaluate(text, used)
	if err != nil {
		return draft, errSubstitution(draft, err)
	}
	// Each expression is traced by itself, so that the text between two of them is not taken for a secret.
	evaluateEach := func(values any) any {
		results := make([]any, len(expressions))
		for i, expression := range expressions {
			results[i], _ = evaluate(expression, values) // Without a result, all of the true one counts as secret.
		}
		return results
	}
	if p.vault.Used() {
		p.vault.Follow(used, evaluateEach(used), evaluateEach)
	}
	p.vault.FollowYAML(replaced)
	draft.Fields, err = parseSubstituted(draft, replaced)
	return draft, err
}

// keep reports whether one of the variables is unknown, and notes those that are.
func (p *postBuild) keep(names []string) (isUnknown bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range names {
		if _, isSet := p.values[name]; !isSet && cmp.Or(p.unknown[name], p.anyOther) != "" {
			p.kept[name], isUnknown = cmp.Or(p.unknown[name], p.anyOther), true
		}
	}
	return isUnknown
}

func (p *postBuild) noteUnset(names []string, user manifest.Draft) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range names {
		// A use in a CRD is most often part of a description, and so says least about the variable.
		first := p.unset[name]
		if _, isSet := p.values[name]; !isSet && (first.Fields == nil || first.ID().IsCRD() && !user.ID().IsCRD()) {
			p.unset[name] = user
		}
	}
}

// listUnset fills unsetUses. p may be nil.
func (p *postBuild) listUnset() {
	if p == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.unset)) {
		user := p.unset[name]
		p.unsetUses = append(p.unsetUses,
			cluster.Use{Variable: name, ID: user.ID(), File: user.Origin, Line: user.Line})
	}
}
