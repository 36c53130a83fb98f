package kustomization

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

func fieldStep(kind string, at Position, action Action) Step {
	return Step{Kind: kind, At: at, Action: action, IsField: true}
}

func (l *loader) loadGenerators(ctx context.Context, k *Kustomization, s *source) {
	addData := func(kind string, args types.SecretArgs, at Position) {
		args.Options = types.MergeGlobalOptionsIntoLocal(args.Options, s.GeneratorOptions)
		data, err := k.data(ctx, kind, args, at)
		l.fail(err)
		k.Generators = append(k.Generators, fieldStep(kind+"Generator", at, data))
	}
	for i, args := range s.ConfigMapGenerator {
		addData("ConfigMap", types.SecretArgs{GeneratorArgs: args.GeneratorArgs}, s.at(s.item(i, "configMapGenerator")))
	}
	for i, args := range s.SecretGenerator {
		addData("Secret", args, s.at(s.item(i, "secretGenerator")))
	}
	for i, entry := range s.HelmCharts {
		node := s.item(i, "helmCharts", "helmChartInflationGenerator")
		chart := Chart{HelmChart: entry, In: k, At: s.at(node), StatesCRDs: manifest.Child(node, "includeCRDs") != nil}
		if s.HelmGlobals != nil {
			chart.HelmGlobals = *s.HelmGlobals
		}
		k.Generators = append(k.Generators, fieldStep(chartGenerator, chart.At, chart))
	}
}

func (l *loader) loadTransformers(ctx context.Context, k *Kustomization, s *source) {
	add := func(kind string, at Position, action Action, err error) {
		l.fail(err)
		k.Transformers = append(k.Transformers, fieldStep(kind+"Transformer", at, action))
	}
	if len(s.PatchesStrategicMerge) > 0 {
		patches, err := k.strategicMergePatches(ctx, s.PatchesStrategicMerge, s.field("patchesStrategicMerge"), manifest.Child(s.root, "patchesStrategicMerge"))
		add("PatchStrategicMerge", s.field("patchesStrategicMerge"), patches, err)
	}
	for i, entry := range s.Patches {
		node := s.item(i, "patches")
		patch, err := k.patch(ctx, entry, s.at(node), manifest.Child(node, "patch"))
		add("Patch", s.at(node), Patches{List: []*Patch{patch}}, err)
	}
	if s.Namespace != "" {
		add("Namespace", k.NamespaceAt, Namespace{Name: s.Namespace}, nil)
	}
	if s.NamePrefix != "" {
		add("Prefix", s.field("namePrefix"), Affix{Prefix: s.NamePrefix}, nil)
	}
	if s.NameSuffix != "" {
		add("Suffix", s.field("nameSuffix"), Affix{Suffix: s.NameSuffix}, nil)
	}
	for i, label := range s.Labels {
		node := s.item(i, "labels")
		add("Label", s.at(node), Labels{Label: label, StatesVolumeClaims: manifest.Child(node, "includeVolumeClaimTemplates") != nil}, nil)
	}
	// Under buildMetadata, kustomize records a step for commonLabels even if there are only labels.
	if len(s.Labels)+len(s.CommonLabels) > 0 {
		add("Label", s.field("commonLabels"), Labels{Label: types.Label{Pairs: s.CommonLabels}, IsCommon: true}, nil)
	}
	if len(s.CommonAnnotations) > 0 {
		add("Annotations", s.field("commonAnnotations"), Annotations{Pairs: s.CommonAnnotations}, nil)
	}
	for i, entry := range s.PatchesJson6902 {
		node := s.item(i, "patchesJson6902")
		patch, err := k.jsonPatch(ctx, entry, s.at(node), manifest.Child(node, "patch"))
		add("PatchJson6902", s.at(node), Patches{List: []*Patch{patch}}, err)
	}
	for i, replica := range s.Replicas {
		add("ReplicaCount", s.at(s.item(i, "replicas")), Replicas{Replica: replica}, nil)
	}
	if len(s.Images) > 0 {
		add("ImageTag", s.field("images"), Images{List: s.Images}, nil)
	}
	if len(s.Replacements) > 0 {
		replacements, err := k.replacements(ctx, s.Replacements, func(i int) Position { return s.at(s.item(i, "replacements")) })
		add("Replacement", s.field("replacements"), replacements, err)
	}
}

// data reads the files of a ConfigMap or Secret generator.
func (k *Kustomization) data(ctx context.Context, kind string, args types.SecretArgs, at Position) (Data, error) {
	data := Data{Kind: kind, Args: args, Files: map[string]workspace.Content{}}
	if args.Name == "" {
		return data, at.Errorf("a generated %s has no name", kind).WithFix("give it one")
	}
	// Kustomize's own error would quote every literal.
	if slices.ContainsFunc(args.LiteralSources, func(literal string) bool { return strings.Index(literal, "=") < 1 }) {
		return data, at.Errorf("a literal is not of the form key=value").WithFix("write it as key=value")
	}
	references := slices.Clone(args.EnvSources)
	for _, source := range args.FileSources {
		if strings.Count(source, "=") > 1 || strings.HasPrefix(source, "=") || strings.HasSuffix(source, "=") {
			return data, at.Errorf("an item of files is neither a path nor key=path").WithFix("use at most one =, with text on both sides")
		}
		references = append(references, source[strings.Index(source, "=")+1:])
	}
	for _, reference := range references {
		content, err := k.read(ctx, reference, at)
		if err != nil {
			return data, err
		}
		data.Files[reference] = content
	}
	return data, nil
}

func (k *Kustomization) replacements(ctx context.Context, fields []types.ReplacementField, at func(index int) Position) (Replacements, error) {
	var all Replacements
	for i, field := range fields {
		list := []Replacement{{Replacement: field.Replacement, At: at(i)}}
		if field.Path != "" {
			if field.Source != nil || len(field.Targets) > 0 {
				return all, at(i).Errorf("a replacement has both a path and a source or targets").WithFix("keep one of the two forms")
			}
			content, err := k.readText(ctx, field.Path, at(i))
			if err != nil {
				return all, err
			}
			if list, err = parseReplacements(content); err != nil {
				return all, err
			}
		}
		all.List = append(all.List, list...)
	}
	return all, nil
}

// parseReplacements reads a file that holds one replacement, or a list of them.
func parseReplacements(content workspace.Content) ([]Replacement, error) {
	var replacements []Replacement
	for _, document := range manifest.Split(content.Name, content.Data) {
		roots, err := document.Nodes()
		if err != nil {
			return nil, err
		}
		if len(roots) == 0 || manifest.IsNull(roots[0]) {
			continue
		}
		items, list := roots[:1], make([]types.Replacement, 1)
		if roots[0].Tag == "!!seq" {
			items, err = roots[0].Content, yaml.Unmarshal(document.Text, &list)
		} else {
			err = yaml.Unmarshal(document.Text, &list[0])
		}
		if err != nil || len(roots) > 1 {
			return nil, Position{File: content.Name, Line: document.Line}.Errorf("it holds neither a replacement nor a list of them").WithFix("give each a source and targets")
		}
		isLater := len(replacements) > 0
		for i, item := range items {
			replacements = append(replacements, Replacement{Replacement: list[i], At: Position{File: content.Name, Line: document.Line + item.Line - 1}, IsInLaterDocument: isLater})
		}
		if replacements == nil {
			replacements = []Replacement{}
		}
	}
	if replacements == nil {
		return nil, Position{File: content.Name}.Errorf("it is empty").WithFix("restore its replacements, or remove the entry that names it")
	}
	return replacements, nil
}
