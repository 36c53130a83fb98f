package plugin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Call is one run of a kustomize plugin. It is a transformer's unless it says otherwise.
type Call struct {
	// Config is the plugin's config, as YAML.
	Config []byte
	// Dir is the directory of the kustomization that lists the plugin.
	Dir string
	// ArgsFile is the content of a legacy plugin's argsFromFile.
	ArgsFile []byte
	// Input is a YAML stream of objects.
	Input                    []byte
	IsGenerator, IsValidator bool
}

// RunPlugin runs a KRM function or a legacy exec plugin as kustomize does. It
// returns the command that it has run, and the objects that it printed as a YAML stream.
func (r Runner) RunPlugin(ctx context.Context, call Call) (Command, []byte, error) {
	config, err := kyaml.Parse(string(call.Config))
	if err != nil {
		return Command{}, nil, err
	}
	spec, err := runtimeutil.GetFunctionSpec(config)
	if err != nil {
		return Command{}, nil, fault.Errorf("its function annotation is not valid: %w", err).
			WithFix("write it as exec: {path: ./program}")
	}
	if spec == nil {
		return r.runLegacy(ctx, call, config)
	}
	command, err := r.function(spec, call.Dir)
	if err != nil {
		return Command{}, nil, err
	}
	output, err := r.runFunction(ctx, call, config, command)
	return command, output, err
}

// runFunction wraps the input in a ResourceList, and unwraps the answer.
func (r Runner) runFunction(ctx context.Context, call Call, config *kyaml.RNode, command Command) ([]byte, error) {
	// A generator gets its own config as its one item. The annotation drops that if the program prints it back.
	if err := config.PipeE(kyaml.SetAnnotation(konfig.IgnoredByKustomizeAnnotation, "true")); err != nil {
		return nil, err
	}
	input := call.Input
	if call.IsGenerator {
		input = []byte(config.MustString())
	}
	var runErr error
	function := &runtimeutil.FunctionFilter{FunctionConfig: config, GlobalScope: true, Run: func(in io.Reader, out io.Writer) error {
		var answer []byte
		resourceList, _ := io.ReadAll(in) // It is a buffer.
		answer, runErr = r.exchange(ctx, call, command, resourceList)
		_, err := out.Write(answer)
		return errors.Join(runErr, err)
	}}
	var output bytes.Buffer
	err := kio.Pipeline{
		Inputs: []kio.Reader{&kio.ByteReader{Reader: bytes.NewReader(input)}}, Filters: []kio.Filter{function}, Outputs: []kio.Writer{kio.ByteWriter{Writer: &output}},
	}.Execute()
	if runErr == nil && err != nil {
		// The library's error may quote the objects.
		runErr = fault.Errorf("%s printed something that is not a list of objects", command.Name).WithFix("make it print a ResourceList, or a YAML stream of objects")
	}
	return output.Bytes(), runErr
}

// exchange runs the program, and checks its answer while a fault can still be told in the program's own lines.
func (r Runner) exchange(ctx context.Context, call Call, command Command, input []byte) ([]byte, error) {
	isTransformer := !call.IsGenerator && !call.IsValidator
	answer, err := r.Run(ctx, command, input, isTransformer && len(input) > 0)
	if err != nil {
		return nil, err
	}
	isSilent := true
	for _, document := range manifest.Split("the output of "+command.Name, answer) {
		values, err := document.Decode()
		if err == nil {
			err = document.CheckSeparators()
		}
		if err != nil {
			return nil, err
		}
		for _, value := range values {
			fields, _ := value.(manifest.Map)
			isSilent = isSilent && fields["kind"] == nil
			if err := reportedErrors(fields); err != nil {
				return nil, fault.Errorf("%s reports: %w", command.Name, err).WithFix("correct what it names")
			}
		}
	}
	switch {
	case isSilent && isTransformer && len(input) > 0:
		return nil, fault.Errorf("%s printed no objects, which would remove them all", command.Name).WithFix("make it print all the objects that should remain")
	case isSilent && call.IsValidator:
		return input, nil
	}
	return manifest.UTF8(answer), nil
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
