package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/google/shlex"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/manifest"
)

// maxEnvValue is the longest value that Linux lets a variable have.
const maxEnvValue = 128<<10 - 64

// runLegacy runs a plugin that is found by its apiVersion and kind. Its first
// argument is a file that holds its config, and it reads and prints plain YAML streams.
func (r Runner) runLegacy(ctx context.Context, call Call, config *kyaml.RNode) (Command, []byte, error) {
	command, err := r.legacy(call, config)
	if err != nil {
		return Command{}, nil, err
	}
	file, err := os.CreateTemp(host.From(ctx).TempDir, "gitops-build-plugin-")
	if err != nil {
		return Command{}, nil, fmt.Errorf("cannot write the config of %s: %w", command.Name, err)
	}
	defer os.Remove(file.Name())
	_, err = file.Write(call.Config)
	if err = errors.Join(err, file.Close()); err != nil {
		return Command{}, nil, fmt.Errorf("cannot write the config of %s: %w", command.Name, err)
	}
	command.Args = append([]string{file.Name()}, command.Args...)
	output, err := r.exchange(ctx, call, command, call.Input)
	return command, output, err
}

func (r Runner) legacy(call Call, config *kyaml.RNode) (Command, error) {
	relative := filepath.Join(filepath.FromSlash(config.GetApiVersion()), strings.ToLower(config.GetKind()), config.GetKind())
	name := "plugin " + filepath.ToSlash(relative)
	if err := r.Check(name); err != nil {
		return Command{}, err
	}
	home := r.Home
	if home == "" {
		home, _ = konfig.DefaultAbsPluginHome(filesys.MakeFsOnDisk()) // No home is reported below.
	}
	path, err := filepath.Abs(filepath.Join(home, relative))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil || home == "" || !filepath.IsLocal(relative) {
		return Command{}, fault.Errorf("%s is not in the plugin home, and its config has no function annotation", name).
			OfKind(fault.ErrEnvironment).
			WithFix("name the directory that holds %s with --plugin-home or KUSTOMIZE_PLUGIN_HOME", filepath.ToSlash(relative))
	}
	args, err := shlex.Split(manifest.ChildText(config.YNode(), "argsOneLiner"))
	if err != nil {
		return Command{}, fault.Errorf("argsOneLiner: %w", err).WithFix("close its quotes")
	}
	for line := range strings.Lines(string(call.ArgsFile)) {
		if line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), " "); line != "" {
			args = append(args, line)
		}
	}
	env := []string{"KUSTOMIZE_PLUGIN_CONFIG_ROOT=" + call.Dir}
	if len(call.Config) < maxEnvValue {
		env = append(env, "KUSTOMIZE_PLUGIN_CONFIG_STRING="+string(call.Config))
	}
	return Command{Name: name, Path: path, Args: args, Env: env, Dir: call.Dir}, nil
}
