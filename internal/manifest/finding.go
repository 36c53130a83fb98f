package manifest

import (
	"fmt"
	"slices"
)

// Severity says what a finding does to a run.
type Severity string

const (
	// SeverityError stops verify and push.
	SeverityError Severity = "error"
	// SeverityWarning is always printed.
	SeverityWarning Severity = "warning"
	// SeverityNote is printed with -v, and in JSON.
	SeverityNote Severity = "note"
)

// Code names a kind of finding. Scripts rely on these, so none is ever renamed.
type Code string

// The codes, as docs/findings.md describes them.
const (
	EmptyOutput            Code = "empty-output"
	UnstableOutput         Code = "unstable-output"
	PlaintextSecret        Code = "plaintext-secret"
	NamespaceConflict      Code = "namespace-conflict"
	HelmReleaseExpanded    Code = "helmrelease-expanded"
	HookDropped            Code = "hook-dropped"
	HookKept               Code = "hook-kept"
	CRDsOmitted            Code = "crds-omitted"
	NamespaceMissing       Code = "namespace-missing"
	ChartVersionMismatch   Code = "chart-version-mismatch"
	ChartUnlocked          Code = "chart-unlocked"
	PatchUnmatched         Code = "patch-unmatched"
	Resealed               Code = "resealed"
	LookupOffline          Code = "lookup-offline"
	HelmReleaseInexact     Code = "helmrelease-inexact"
	KsopsEntryUnneeded     Code = "ksops-entry-unneeded"
	IgnoreUnused           Code = "ignore-unused"
	DangerousRemoval       Code = "dangerous-removal"
	DeprecatedField        Code = "deprecated-field"
	ValuesIgnored          Code = "values-ignored"
	PluginConfigEmpty      Code = "plugin-config-empty"
	SubstituteSkipped      Code = "substitute-skipped"
	PatchMisapplied        Code = "patch-misapplied"
	PatchReordered         Code = "patch-reordered"
	PatchPathMissing       Code = "patch-path-missing"
	ValueMisread           Code = "value-misread"
	ReferenceUnhashed      Code = "reference-unhashed"
	ReplacementOvermatched Code = "replacement-overmatched"
	SelectorAdded          Code = "selector-added"
	VolumeClaimLabels      Code = "volume-claim-labels"
	HelmWarning            Code = "helm-warning"
	SubchartDoubled        Code = "subchart-doubled"
	AliasIgnored           Code = "alias-ignored"
	LayerUnselected        Code = "layer-unselected"
	APIMissing             Code = "api-missing"
	CertificateExpiring    Code = "certificate-expiring"
	SecretRotated          Code = "secret-rotated"
	SecretUntraced         Code = "secret-untraced"
	PatchEncrypted         Code = "patch-encrypted"
	PushRefused            Code = "push-refused"
	ObjectsUnread          Code = "objects-unread"
	NotFollowed            Code = "not-followed"
	PathMissing            Code = "path-missing"
	DependencyMissing      Code = "dependency-missing"
	DependencyCycle        Code = "dependency-cycle"
	VariableUnset          Code = "variable-unset"
	VariableUnknown        Code = "variable-unknown"
	OwnerConflict          Code = "owner-conflict"
	DecryptionMissing      Code = "decryption-missing"
	FluxUnbuildable        Code = "flux-unbuildable"
	ImageAmbiguous         Code = "image-ambiguous"
	NotPortable            Code = "not-portable"
	SourceIgnored          Code = "source-ignored"
	RootElsewhere          Code = "root-elsewhere"
	SourceGuessed          Code = "source-guessed"
	GitIgnored             Code = "git-ignored"
	KustomizationIgnored   Code = "kustomization-ignored"
	ManifestsOrphaned      Code = "manifests-orphaned"
	AcceptedUnused         Code = "accepted-unused"
	StageMoved             Code = "stage-moved"
	HookOrderLost          Code = "hook-order-lost"
	TagMisleading          Code = "tag-misleading"
	NameShortened          Code = "name-shortened"
	InvalidObject          Code = "invalid-object"
	UnknownField           Code = "unknown-field"
	APIRemoved             Code = "api-removed"
	KindUnknown            Code = "kind-unknown"
	NamespaceUnknown       Code = "namespace-unknown"
	ReferenceMissing       Code = "reference-missing"
	ImmutableChanged       Code = "immutable-changed"
	VariableUnreplaced     Code = "variable-unreplaced"
	EnvLiteral             Code = "env-literal"
	SchemaUnchecked        Code = "schema-unchecked"
)

// Codes lists every Code.
var Codes = []Code{
	EmptyOutput, UnstableOutput, PlaintextSecret, NamespaceConflict, HelmReleaseExpanded, HookDropped, HookKept,
	CRDsOmitted, NamespaceMissing, ChartVersionMismatch, ChartUnlocked, PatchUnmatched, Resealed, LookupOffline,
	HelmReleaseInexact, KsopsEntryUnneeded, IgnoreUnused, DangerousRemoval, DeprecatedField,
	ValuesIgnored, PluginConfigEmpty, SubstituteSkipped, PatchMisapplied, PatchReordered, PatchPathMissing, ValueMisread,
	ReferenceUnhashed, ReplacementOvermatched, SelectorAdded, VolumeClaimLabels,
	HelmWarning, SubchartDoubled, AliasIgnored, LayerUnselected, APIMissing, CertificateExpiring, SecretRotated,
	SecretUntraced, PatchEncrypted, PushRefused, ObjectsUnread,
	NotFollowed, PathMissing, DependencyMissing, DependencyCycle, VariableUnset, VariableUnknown, OwnerConflict, DecryptionMissing,
	FluxUnbuildable, ImageAmbiguous, NotPortable, SourceIgnored, RootElsewhere, SourceGuessed, GitIgnored,
	InvalidObject, UnknownField, APIRemoved, KindUnknown, NamespaceUnknown, ReferenceMissing, ImmutableChanged, VariableUnreplaced, SchemaUnchecked,
	KustomizationIgnored, ManifestsOrphaned, AcceptedUnused, StageMoved, HookOrderLost, TagMisleading, NameShortened, EnvLiteral,
}

// StrictCodes lists the codes that predict trouble in the cluster. --strict turns their warnings into errors.
var StrictCodes = []Code{
	PatchUnmatched, PatchMisapplied, PatchReordered, ValueMisread, ReferenceUnhashed, ReplacementOvermatched, SelectorAdded, VolumeClaimLabels,
	ChartVersionMismatch, SubchartDoubled, AliasIgnored, LayerUnselected, CertificateExpiring, PushRefused, HelmReleaseExpanded, ObjectsUnread,
	PathMissing, DependencyMissing, DependencyCycle, VariableUnset, OwnerConflict, DecryptionMissing, FluxUnbuildable, ImageAmbiguous,
	RootElsewhere, SourceGuessed, GitIgnored,
	InvalidObject, UnknownField, APIRemoved, KindUnknown, NamespaceUnknown, ReferenceMissing, ImmutableChanged,
	StageMoved, HookOrderLost, TagMisleading,
}

// Finding is something that the user should know about a target.
type Finding struct {
	Code     Code
	Severity Severity
	// Object is what the finding is about, or zero if that is the target.
	Object  ID
	Message string
	Fix     string
	File    string
	Line    int
	// Allowed is true once --allow has turned the finding into a note.
	Allowed bool
	// IsUncertain keeps a warning from becoming an error under --strict.
	IsUncertain bool
	// Cause, if not empty, is shared by the findings that one fix would settle.
	Cause string
	// Wording holds the fixed text of the message and the fix, in which no secret can be.
	Wording string `json:"-"`
}

// NewFinding returns a finding with a formatted message.
func NewFinding(code Code, severity Severity, format string, args ...any) Finding {
	return Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...), Wording: format}
}

// About ties the finding to an object.
func (f Finding) About(id ID) Finding {
	f.Object = id
	return f
}

// At ties the finding to a file. A line of 0 means the whole file.
func (f Finding) At(file string, line int) Finding {
	f.File, f.Line = file, line
	return f
}

// WithFix says what the user should do.
func (f Finding) WithFix(format string, args ...any) Finding {
	f.Fix, f.Wording = fmt.Sprintf(format, args...), f.Wording+" "+format
	return f
}

// Because names the finding's cause, so that a report shows it once for all its objects.
func (f Finding) Because(cause string) Finding {
	f.Cause = cause
	return f
}

// Findings is a list of findings without repeats.
type Findings []Finding

// Add appends the findings that the list lacks.
func (fs *Findings) Add(more ...Finding) {
	for _, f := range more {
		if !slices.Contains(*fs, f) {
			*fs = append(*fs, f)
		}
	}
}

// Grouped returns the list with only the first finding of each cause, which counts the others.
func (fs Findings) Grouped() Findings {
	var grouped Findings
	first, others := map[Finding]int{}, map[int]int{}
	for _, f := range fs {
		key := Finding{Code: f.Code, Severity: f.Severity, Allowed: f.Allowed, Cause: f.Cause}
		if i, seen := first[key]; seen && f.Cause != "" {
			others[i]++
			continue
		}
		first[key] = len(grouped)
		grouped = append(grouped, f)
	}
	for i, count := range others {
		grouped[i].Message += fmt.Sprintf(" (and %d more like it)", count)
	}
	return grouped
}

// Blocking reports whether any finding is an error.
func (fs Findings) Blocking() bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == SeverityError })
}
