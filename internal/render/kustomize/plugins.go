package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/env"
)

// role is the list that a plugin's config is in.
type role int

const (
	generator role = iota
	transformer
	validator
)

// pluginConfig is the configuration of one plugin.
type pluginConfig struct {
	*kyaml.RNode
	// name is the file that it is in.
	name string
	role role
}

// offerPlugins replaces each plugin config by one that calls back into this
// process. Kustomize sees no other, so it never starts a user's program itself.
func (r *run) offerPlugins(f *frame) error {
	for i, entries := range [][]string{generator: f.Generators, transformer: f.Transformers, validator: f.Validators} {
		in := role(i)
		for i, entry := range entries {
			configs, err := r.loadConfigs(f, entry, in)
			if err != nil {
				return err
			}
			if len(configs) == 0 {
				r.env.Report(manifest.NewFinding(manifest.PluginConfigEmpty, manifest.SeverityWarning, "%s lists %s, which configures no plugin, so none runs", f.name, entry).
					At(f.name, f.lineWith(entry)).WithFix("restore its content, or remove the entry"))
			}
			var text bytes.Buffer
			name := f.name
			for _, c := range configs {
				routed, err := r.route(f, c)
				if err != nil {
					return fault.Errorf("%s: %w", c.name, err).At(c.name, 0)
				}
				name = c.name
				fmt.Fprintf(&text, "---\n%s", routed)
			}
			if isInline(entry) {
				entry = f.name[strings.LastIndex(f.name, "/")+1:]
			}
			entries[i] = r.virtual.addData(entry, name, text.Bytes())
		}
	}
	f.Generators = slices.Concat(f.relayed, f.Generators)
	return nil
}

// loadConfigs reads an entry that is inline YAML, a file or a kustomization.
func (r *run) loadConfigs(f *frame, entry string, in role) ([]pluginConfig, error) {
	data, name, isFile := []byte(entry), f.name, true
	var err error
	if !isInline(entry) {
		remotes := f.remotes
		data, name, isFile, err = r.locate(f, entry)
		f.remotes = remotes
	}
	if err == nil && !isFile {
		name = f.name
		data, err = r.buildConfigs(f, entry)
	}
	if err != nil {
		return nil, err
	}
	nodes, err := parseConfigs(name, data)
	configs := make([]pluginConfig, len(nodes))
	for i, node := range nodes {
		configs[i] = pluginConfig{RNode: node, name: name, role: in}
	}
	return configs, err
}

func parseConfigs(name string, data []byte) ([]*kyaml.RNode, error) {
	for _, doc := range manifest.Split(name, data) {
		if _, err := doc.Decode(); err != nil {
			return nil, err
		}
	}
	nodes, err := provider.NewDefaultDepProvider().GetResourceFactory().RNodesFromBytes(manifest.UTF8(data))
	if err != nil {
		return nil, fault.Errorf("%s is not a plugin's config: %s", name, tidy(err.Error())).At(name, 0).
			WithFix("give it an apiVersion, a kind and a metadata.name")
	}
	return nodes, nil
}

// buildConfigs builds a kustomization whose output configures plugins.
func (r *run) buildConfigs(f *frame, entry string) ([]byte, error) {
	if !isRemote(entry) {
		entry = env.Join(f.dir, entry)
	}
	nested := newRun(r.ctx, r.env, plan{keepSchemas: true, alone: r.alone, configs: true})
	nested.clones, nested.stack = r.clones, slices.Clone(r.stack)
	nested.top = r.top
	resources, err := nested.kustomize(func(nested *run) (string, error) {
		return nested.wrap(&file{reader: f.reader, name: f.name, Kustomization: types.Kustomization{Resources: []string{entry}}}), nil
	})
	if errors.Is(err, errReplan) {
		r.alone, r.keepSchemas = true, true
	}
	if err != nil {
		return nil, err
	}
	data, err := resources.AsYaml()
	return bytes.ReplaceAll(data, []byte(disguisedLocalConfig), []byte(localConfig)), err
}

// route returns the config that kustomize gets in place of c.
func (r *run) route(f *frame, c pluginConfig) ([]byte, error) {
	switch {
	case c.GetApiVersion() == konfig.BuiltinPluginApiVersion:
		return r.routeBuiltin(f, c)
	case isKsops(c.RNode):
		if c.role != generator {
			return nil, fault.Errorf("ksops is a generator").WithFix("list it under generators")
		}
		return r.relayed(c.RNode, func([]byte) ([]byte, error) { return r.ksops(f, c) })
	}
	call, err := r.program(f, c)
	if err != nil {
		return nil, err
	}
	return r.relayed(c.RNode, func(stdin []byte) ([]byte, error) {
		stdout, err := call(stdin)
		if err != nil {
			return nil, fault.Errorf("%s: %w", c.name, err).At(c.name, 0)
		}
		return stdout, nil
	})
}

func (r *run) routeBuiltin(f *frame, c pluginConfig) ([]byte, error) {
	text, err := c.String()
	if err != nil {
		return nil, err
	}
	switch kind := c.GetKind(); kind {
	case "HelmChartInflationGenerator":
		var spec struct {
			types.HelmChart
			types.HelmGlobals
		}
		if err := yaml.Unmarshal([]byte(text), &spec); err != nil || c.role != generator {
			return nil, fault.Errorf("this HelmChartInflationGenerator cannot be used").WithFix("list it under generators, with the fields of a helmCharts entry")
		}
		// Kustomize gives a generator no namespace.
		if !r.env.Raw {
			spec.Namespace = cmp.Or(spec.Namespace, f.nearest)
		}
		in := &file{reader: f.reader, dir: f.dir, name: c.name}
		content := r.chartContent(f, chartEntry{HelmChart: spec.HelmChart, HelmGlobals: spec.HelmGlobals, in: in, statesCRDs: c.Field("includeCRDs") != nil})
		return r.relayed(c.RNode, func([]byte) ([]byte, error) { return content() })
	case "SecretGenerator", "ConfigMapGenerator":
		var sources types.KvPairSources
		if yaml.Unmarshal([]byte(text), &sources) != nil {
			break
		}
		if err := r.offerSources(f, strings.TrimSuffix(kind, "Generator"), &sources); err != nil {
			return nil, err
		}
		err := errors.Join(c.PipeE(kyaml.SetField("envs", kyaml.NewListRNode(sources.EnvSources...))),
			c.PipeE(kyaml.SetField("files", kyaml.NewListRNode(sources.FileSources...))))
		if err != nil {
			return nil, err
		}
		text, err = c.String()
		return []byte(text), err
	}
	// Kustomize downloads the files that these name without telling us.
	if strings.Contains(text, "http://") || strings.Contains(text, "https://") {
		f.reader.Unrepeatable()
	}
	return []byte(text), nil
}

// generatorOf returns the config of a generator whose output is content.
func (r *run) generatorOf(name string, content func() ([]byte, error)) ([]byte, error) {
	node, err := kyaml.Parse("apiVersion: builtin\nkind: HelmChartInflationGenerator\nmetadata:\n  name: " + name)
	if err != nil {
		return nil, err
	}
	return r.relayed(node, func([]byte) ([]byte, error) { return content() })
}

// relayedBuiltin is the apiVersion under which one of kustomize's own plugins is relayed.
const relayedBuiltin = "gitops-build.internal/v1"

// relayed returns a copy of a config that makes kustomize call handle.
func (r *run) relayed(node *kyaml.RNode, handle func(stdin []byte) ([]byte, error)) ([]byte, error) {
	var err error
	if r.relay == nil {
		if r.relay, err = plugin.NewRelay(); err != nil {
			return nil, err
		}
	}
	var spec runtimeutil.ExecSpec
	spec.Path, spec.Args, err = r.relay.Command(func(stdin []byte) ([]byte, bool) {
		stdout, err := handle(stdin)
		if err != nil {
			_ = r.fail(err)
		}
		r.noteInput(stdout)
		return stdout, err == nil
	})
	if err != nil {
		return nil, err
	}
	annotation, err := json.Marshal(map[string]runtimeutil.ExecSpec{"exec": spec})
	if err != nil {
		return nil, err
	}
	node = node.Copy()
	// Kustomize looks for a function only in a config that is not one of its own.
	if node.GetApiVersion() == konfig.BuiltinPluginApiVersion {
		node.SetApiVersion(relayedBuiltin)
	}
	if err := node.PipeE(kyaml.SetAnnotation(runtimeutil.FunctionAnnotationKey, string(annotation))); err != nil {
		return nil, err
	}
	text, err := node.String()
	return []byte(text), err
}
