package validate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// verdicts is the entry of a cache for the objects of one unit.
type verdicts struct{ All []verdict }

func (*verdicts) Blobs() []*[]byte { return nil }

// Subject is an object to validate.
type Subject struct {
	manifest.Object
	Options
}

// ValidateUnit is Validate for the objects of a unit that hold no secret. They are read only if this very unit has not
// been validated before, in this run or an earlier one. What they refer to is looked up each time.
func (v *Validator) ValidateUnit(ctx context.Context, subjects []Subject) []Result {
	kept := slices.DeleteFunc(slices.Clone(subjects), v.isVolatile)
	remaining := v.schemas.verdicts.Do(v.keyOf(kept), func() (*verdicts, bool) {
		found := &verdicts{All: make([]verdict, len(kept))}
		memo.Each(len(kept), func(i int) { found.All[i] = v.inspect(ctx, kept[i].Object, kept[i].Options) })
		return found, ctx.Err() == nil && !v.mayQuoteCRD(kept, found.All)
	}).All
	results := make([]Result, len(subjects))
	for i, subject := range subjects {
		if v.isVolatile(subject) {
			results[i] = v.Validate(ctx, subject.Object, subject.Options)
			continue
		}
		results[i] = v.resolve(subject.ID, remaining[0])
		remaining = remaining[1:]
	}
	return results
}

// mayQuoteCRD reports whether a CRD refuses one of the subjects. It may come from a unit that holds a secret.
func (v *Validator) mayQuoteCRD(subjects []Subject, all []verdict) bool {
	for i, subject := range subjects {
		if len(all[i].Problems) > 0 && len(v.definitionsOf(subject.ID)) > 0 {
			return true
		}
	}
	return false
}

// isVolatile reports whether a verdict may depend on a placeholder, or on a catalog, which may change at any time.
func (v *Validator) isVolatile(s Subject) bool {
	hasCatalog := v.cluster.Catalog != nil && len(v.definitionsOf(s.ID)) == 0
	return s.Twin != nil || hasCatalog && newTyped(s.APIVersion(), s.ID.Kind) == nil && !s.ID.IsCRD()
}

// keyOf returns a digest of all that inspect reads.
func (v *Validator) keyOf(subjects []Subject) string {
	digest := sha256.New()
	digest.Write(v.settingsKey())
	for _, s := range subjects {
		fmt.Fprintln(digest, s.SkipSchemas, s.ByHelm, len(s.YAML))
		digest.Write(s.YAML)
		definitions := v.definitionsOf(s.ID)
		for _, d := range definitions {
			digest.Write(d.digest[:])
		}
		if len(definitions) == 0 && !kubeapi.IsBuiltIn(s.ID.Group) && !isFlux(s.ID.Group) {
			fmt.Fprint(digest, len(v.providers().releases) > 0)
		}
		if s.MayHold("${") {
			fmt.Fprint(digest, v.cluster.UnknownVariables)
		}
	}
	return fmt.Sprintf("verdicts %x", digest.Sum(nil))
}

// key prints the settings that inspect reads.
func (s Settings) key() []byte {
	key := fmt.Appendln(nil, s.Minor, s.APIVersions, s.TargetNamespace, s.FluxNamespace, s.LeavesVariables)
	if s.FluxVersion != nil {
		key = fmt.Append(key, s.FluxVersion())
	}
	return key
}
