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

	"gitops-build/internal/fault"
)

// maxEnvValue is the longest value that Linux lets a variable have.
const maxEnvValue = 128<<10 - 64

// Legacy is a kustomize plugin that is found by its apiVersion and kind.
type Legacy struct {
	command Command
	config  []byte
}

// Legacy finds the plugin for a config. It will run in dir, with args after the
// path of a file that holds config.
func (r Runner) Legacy(apiVersion, kind string, config []byte, args []string, dir string) (Legacy, error) {
	relative := filepath.Join(filepath.FromSlash(apiVersion), strings.ToLower(kind), kind)
	name := "plugin " + filepath.ToSlash(relative)
	if err := r.Check(name); err != nil {
		return Legacy{}, err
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
		return Legacy{}, fault.Errorf("%s is not in the plugin home, and its config has no function annotation", name).
			WithFix("name the folder that holds %s with --plugin-home or KUSTOMIZE_PLUGIN_HOME", filepath.ToSlash(relative))
	}
	env := []string{"KUSTOMIZE_PLUGIN_CONFIG_ROOT=" + dir}
	if len(config) < maxEnvValue {
		env = append(env, "KUSTOMIZE_PLUGIN_CONFIG_STRING="+string(config))
	}
	return Legacy{command: Command{Name: name, Path: path, Args: args, Env: env, Dir: dir}, config: config}, nil
}

// Name is what errors call the plugin.
func (l Legacy) Name() string { return l.command.Name }

// RunLegacy is Run for a Legacy plugin, whose stdin and output are plain YAML streams.
func (r Runner) RunLegacy(ctx context.Context, l Legacy, stdin []byte, mustPrint bool) ([]byte, error) {
	file, err := os.CreateTemp("", "gitops-build-plugin-")
	if err != nil {
		return nil, fmt.Errorf("cannot write the config of %s: %w", l.Name(), err)
	}
	defer os.Remove(file.Name())
	_, err = file.Write(l.config)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("cannot write the config of %s: %w", l.Name(), err)
	}
	l.command.Args = append([]string{file.Name()}, l.command.Args...)
	return r.Run(ctx, l.command, stdin, mustPrint)
}
