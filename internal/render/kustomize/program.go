package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/google/shlex"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// call runs a plugin on the ResourceList that kustomize sends.
type call func(resourceList []byte) ([]byte, error)

// program returns the call for a config that names a user's program.
func (r *run) program(f *frame, c pluginConfig) (call, error) {
	spec, err := runtimeutil.GetFunctionSpec(c.RNode)
	if err != nil {
		return nil, fault.Errorf("its function annotation is not valid: %w", err).WithFix("write it as exec: {path: ./program}")
	}
	var name string
	var start call
	if spec != nil {
		name, start, err = r.function(f, c, spec)
	} else {
		name, start, err = r.legacy(f, c)
	}
	if err != nil {
		return nil, err
	}
	return func(resourceList []byte) ([]byte, error) {
		r.env.RanPlugin()
		r.lastPlugin = name
		stdout, err := start(resourceList)
		if err != nil {
			return nil, err
		}
		isSilent, err := r.inspect(name, stdout)
		switch {
		case err != nil:
			return nil, err
		case isSilent && c.role == transformer:
			return nil, fault.Errorf("%s printed no objects, which would remove them all", name).WithFix("make it print all the objects that should remain")
		case isSilent && c.role == validator:
			return resourceList, nil
		}
		return stdout, nil
	}, nil
}

func (r *run) function(f *frame, c pluginConfig, spec *runtimeutil.FunctionSpec) (string, call, error) {
	command, err := r.env.Plugins.Function(spec, f.dir)
	if err != nil {
		return "", nil, err
	}
	return command.Name, func(resourceList []byte) ([]byte, error) {
		stdin, err := restoreAnnotation(resourceList, c)
		if err != nil {
			return nil, err
		}
		return r.env.Plugins.Run(r.ctx, command, stdin, c.role == transformer)
	}, r.env.Plugins.Check(command.Name)
}

// restoreAnnotation hides the relay from a function, which gets its config as written.
func restoreAnnotation(resourceList []byte, c pluginConfig) ([]byte, error) {
	list, err := kyaml.Parse(string(resourceList))
	if err != nil {
		return nil, err
	}
	copies := []*kyaml.Node{child(list.YNode(), "functionConfig")}
	if items := child(list.YNode(), "items"); c.role == generator && items != nil {
		copies = append(copies, items.Content...)
	}
	original := child(child(child(c.YNode(), "metadata"), "annotations"), runtimeutil.FunctionAnnotationKey)
	for _, node := range copies {
		if value := child(child(child(node, "metadata"), "annotations"), runtimeutil.FunctionAnnotationKey); original != nil && value != nil {
			*value = *original
		} else if err := kyaml.NewRNode(node).PipeE(kyaml.ClearAnnotation(runtimeutil.FunctionAnnotationKey)); err != nil {
			return nil, err
		}
	}
	text, err := list.String()
	return []byte(text), err
}

func (r *run) legacy(f *frame, c pluginConfig) (string, call, error) {
	data, err := c.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	if data, err = yaml.JSONToYAML(data); err != nil {
		return "", nil, err
	}
	args, err := r.legacyArgs(f, c)
	if err != nil {
		return "", nil, err
	}
	found, err := r.env.Plugins.Legacy(c.GetApiVersion(), c.GetKind(), data, args, f.dir)
	return found.Name(), func(resourceList []byte) ([]byte, error) {
		var stdin []byte
		if c.role != generator {
			var err error
			if stdin, err = plainStream(resourceList); err != nil {
				return nil, err
			}
		}
		return r.env.Plugins.RunLegacy(r.ctx, found, stdin, c.role == transformer)
	}, err
}

func (r *run) legacyArgs(f *frame, c pluginConfig) ([]string, error) {
	oneLiner, _ := c.GetString("argsOneLiner")
	args, err := shlex.Split(oneLiner)
	if err != nil {
		return nil, fault.Errorf("argsOneLiner: %w", err).WithFix("close its quotes")
	}
	if entry, _ := c.GetString("argsFromFile"); entry != "" {
		data, _, err := r.read(f, entry)
		if err != nil {
			return nil, err
		}
		for line := range strings.SplitSeq(string(data), "\n") {
			if line = strings.TrimLeft(line, " "); line != "" {
				args = append(args, line)
			}
		}
	}
	return args, nil
}

// plainStream unwraps a ResourceList, and drops the function runtime's bookkeeping.
func plainStream(resourceList []byte) ([]byte, error) {
	items, err := (&kio.ByteReader{Reader: bytes.NewReader(resourceList), OmitReaderAnnotations: true}).Read()
	if err != nil {
		return nil, err
	}
	var stream bytes.Buffer
	err = kio.ByteWriter{Writer: &stream, ClearAnnotations: []string{
		kioutil.PathAnnotation, kioutil.IdAnnotation, kioutil.InternalAnnotationsMigrationResourceIDAnnotation,
		"config.kubernetes.io/path", "config.k8s.io/id",
	}}.Write(items)
	return stream.Bytes(), err
}

// inspect checks a plugin's output before kustomize gets it, so that a fault
// names the plugin. It reports whether there was neither an object nor a list.
func (r *run) inspect(name string, stdout []byte) (isSilent bool, err error) {
	isSilent = true
	for _, doc := range manifest.Split("the output of "+name, stdout) {
		values, err := doc.Decode()
		if err != nil {
			return false, err
		}
		for _, value := range values {
			fields, _ := value.(manifest.Map)
			isSilent = isSilent && fields["kind"] == nil
			if err := reportedErrors(fields); err != nil {
				return false, fault.Errorf("%s reports: %w", name, err).WithFix("correct what it names")
			}
		}
		drafts, err := doc.Drafts()
		if err != nil && !suitsKustomize(doc) {
			return false, err
		}
		for _, draft := range drafts {
			r.env.Vault.RedactInErrors(draft.Fields)
			if !r.sources.keptName(draft.ID()) {
				r.sources.notePlain(draft.ID(), name, 0)
			}
		}
	}
	return isSilent, nil
}

// reportedErrors returns the results of severity error in a ResourceList, which
// kustomize would let pass if the function exits with 0.
func reportedErrors(list manifest.Map) error {
	if list["kind"] != kio.ResourceListKind {
		return nil
	}
	var errs []error
	for _, result := range manifest.GetMaps(list, "results") {
		if result["severity"] == "error" {
			errs = append(errs, fmt.Errorf("%v", result["message"]))
		}
	}
	return errors.Join(errs...)
}
