package kustomization

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/namespace"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// transformerConfig has the fields of all the builtin transformers. Each kind reads its own.
type transformerConfig struct {
	Metadata   types.ObjectMeta `json:"metadata"`
	FieldSpecs types.FsSlice    `json:"fieldSpecs"`

	Annotations            map[string]string                `json:"annotations"`
	Labels                 map[string]string                `json:"labels"`
	ImageTag               types.Image                      `json:"imageTag"`
	Replica                types.Replica                    `json:"replica"`
	Prefix                 string                           `json:"prefix"`
	Suffix                 string                           `json:"suffix"`
	UnsetOnly              bool                             `json:"unsetOnly"`
	SetRoleBindingSubjects namespace.RoleBindingSubjectMode `json:"setRoleBindingSubjects"`
	Replacements           []types.ReplacementField         `json:"replacements"`

	Path    string                      `json:"path"`
	Patch   string                      `json:"patch"`
	JSONOp  string                      `json:"jsonOp"`
	Target  *types.Selector             `json:"target"`
	Options *types.PatchArgs            `json:"options"`
	Paths   []types.PatchStrategicMerge `json:"paths"`
	Patches string                      `json:"patches"`

	Value          string        `json:"value"`
	Targets        []ValueTarget `json:"targets"`
	TargetFilePath string        `json:"targetFilePath"`
}

func unmarshalConfig[T any](step *Step, config []byte) (T, error) {
	var spec T
	if err := yaml.Unmarshal(config, &spec); err != nil {
		field := "a field"
		if match := wrongType.FindStringSubmatch(err.Error()); match != nil {
			field = match[2]
		}
		return spec, step.At.Errorf("%s of this %s has the wrong type", field, step.Kind).WithFix("correct it as kustomize's reference describes")
	}
	return spec, nil
}

// configureBuiltin gives step the Action for the config of a builtin plugin.
func (k *Kustomization) configureBuiltin(ctx context.Context, step *Step, config []byte) error {
	var err error
	switch step.Kind {
	case "ConfigMapGenerator", "SecretGenerator":
		step.Action, err = k.dataConfig(ctx, step, config)
	case chartGenerator:
		step.Action, err = k.chartConfig(step, config)
	case "IAMPolicyGenerator":
		var policy IAMPolicy
		policy.Args, err = unmarshalConfig[types.IAMPolicyGeneratorArgs](step, config)
		step.Action = policy
	default:
		var c transformerConfig
		if c, err = unmarshalConfig[transformerConfig](step, config); err != nil {
			return err
		}
		step.FieldSpecs = c.FieldSpecs
		step.Action, err = k.transformerAction(ctx, step, c)
	}
	return err
}

func (k *Kustomization) dataConfig(ctx context.Context, step *Step, config []byte) (Data, error) {
	spec, err := unmarshalConfig[struct {
		Metadata types.ObjectMeta `json:"metadata"`
		types.SecretArgs
	}](step, config)
	if err != nil {
		return Data{}, err
	}
	spec.Name = cmp.Or(spec.Name, spec.Metadata.Name)
	spec.Namespace = cmp.Or(spec.Namespace, spec.Metadata.Namespace)
	return k.data(ctx, strings.TrimSuffix(step.Kind, "Generator"), spec.SecretArgs, step.At)
}

func (k *Kustomization) chartConfig(step *Step, config []byte) (Chart, error) {
	spec, err := unmarshalConfig[struct {
		types.HelmChart
		types.HelmGlobals
		IncludeCRDs *bool `json:"includeCRDs"`
	}](step, config)
	spec.HelmChart.IncludeCRDs = spec.IncludeCRDs != nil && *spec.IncludeCRDs
	return Chart{HelmChart: spec.HelmChart, HelmGlobals: spec.HelmGlobals, In: k, At: step.At, StatesCRDs: spec.IncludeCRDs != nil, IsPlugin: true}, err
}

func (k *Kustomization) transformerAction(ctx context.Context, step *Step, c transformerConfig) (Action, error) {
	switch step.Kind {
	case "AnnotationsTransformer":
		return Annotations{Pairs: c.Annotations}, nil
	case "LabelTransformer":
		return Labels{Label: types.Label{Pairs: c.Labels}}, nil
	case "ImageTagTransformer":
		return Images{List: []types.Image{c.ImageTag}}, nil
	case "ReplicaCountTransformer":
		return Replicas{Replica: c.Replica}, nil
	case "HashTransformer":
		return Hash{}, nil
	case "PrefixTransformer":
		return affixConfig(step, Affix{Prefix: c.Prefix})
	case "SuffixTransformer":
		return affixConfig(step, Affix{Suffix: c.Suffix})
	case "PrefixSuffixTransformer":
		return affixConfig(step, Affix{Prefix: c.Prefix, Suffix: c.Suffix})
	case "NamespaceTransformer":
		modes := []namespace.RoleBindingSubjectMode{"", namespace.DefaultSubjectsOnly, namespace.AllServiceAccountSubjects, namespace.NoSubjects}
		if !slices.Contains(modes, c.SetRoleBindingSubjects) {
			return nil, step.At.Errorf("setRoleBindingSubjects cannot be %q", c.SetRoleBindingSubjects).WithFix("use defaultOnly, allServiceAccounts or none")
		}
		return Namespace{Name: c.Metadata.Namespace, UnsetOnly: c.UnsetOnly, Subjects: c.SetRoleBindingSubjects}, nil
	case "PatchTransformer":
		patch, err := k.patch(ctx, types.Patch{Path: c.Path, Patch: c.Patch, Target: c.Target, Options: c.Options}, step.At, nil)
		return Patches{List: []*Patch{patch}}, err
	case "PatchJson6902Transformer":
		patch, err := k.jsonPatch(ctx, types.Patch{Path: c.Path, Patch: c.JSONOp, Target: c.Target}, step.At, nil)
		return Patches{List: []*Patch{patch}}, err
	case "PatchStrategicMergeTransformer":
		if c.Patches != "" {
			c.Paths = append(c.Paths, types.PatchStrategicMerge(c.Patches))
		}
		return k.strategicMergePatches(ctx, c.Paths, step.At, nil)
	case "ReplacementTransformer":
		return k.replacements(ctx, c.Replacements, func(int) Position { return step.At })
	case "ValueAddTransformer":
		return k.valueAddConfig(ctx, step, c)
	}
	return nil, step.At.Errorf("kustomize has no builtin plugin %s", step.Kind).WithFix("correct the kind")
}

func affixConfig(step *Step, affix Affix) (Action, error) {
	if step.FieldSpecs == nil {
		return nil, step.At.Errorf("this %s has no fieldSpecs", step.Kind).WithFix("add fieldSpecs: [{path: metadata/name}]")
	}
	return affix, nil
}

func (k *Kustomization) valueAddConfig(ctx context.Context, step *Step, c transformerConfig) (Action, error) {
	if c.TargetFilePath != "" {
		content, err := k.readText(ctx, c.TargetFilePath, step.At)
		if err != nil {
			return nil, err
		}
		more, err := unmarshalConfig[transformerConfig](step, content.Data)
		if err != nil {
			return nil, err
		}
		c.Targets = append(c.Targets, more.Targets...)
	}
	if len(c.Targets) == 0 || slices.ContainsFunc(c.Targets, func(t ValueTarget) bool { return t.FieldPath == "" || t.FilePathPosition < 0 }) {
		return nil, step.At.Errorf("this ValueAddTransformer has no valid targets").WithFix("give each a fieldPath, and no negative filePathPosition")
	}
	return ValueAdd{Value: cmp.Or(strings.TrimSpace(c.Value), filepath.Base(k.Dir)), Targets: c.Targets}, nil
}
