package plugin

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"

	"gitops-build/internal/fault"
)

// function returns the command for a KRM function that runs in dir.
func (r Runner) function(spec *runtimeutil.FunctionSpec, dir string) (Command, error) {
	switch {
	case spec.Container.Image != "":
		return r.container(spec.Container, dir)
	case spec.Exec.Path != "":
		return Command{Name: "plugin " + spec.Exec.Path, Path: spec.Exec.Path, Args: spec.Exec.Args, Env: spec.Exec.Env, Dir: dir}, nil
	}
	return Command{}, fault.Errorf("its function annotation names neither exec.path nor container.image").WithFix("add one of the two")
}

// container runs docker as kustomize does.
func (r Runner) container(spec runtimeutil.ContainerSpec, dir string) (Command, error) {
	network := runtimeutil.NetworkNameNone
	if spec.Network {
		if !r.Network {
			return Command{}, fault.Errorf("the container %s asks for the network", spec.Image).
				OfKind(fault.ErrEnvironment).WithFix("allow that with --network")
		}
		network = runtimeutil.NetworkNameHost
	}
	args := []string{
		"run", "--rm", "-i", "-a", "STDIN", "-a", "STDOUT", "-a", "STDERR",
		"--network", string(network), "--user", "nobody", "--security-opt=no-new-privileges",
	}
	mounts := slices.Clone(spec.StorageMounts)
	for _, mount := range mounts {
		if !filepath.IsLocal(mount.Src) {
			return Command{}, fault.Errorf("the container %s mounts %s, which is outside its kustomization", spec.Image, mount.Src).
				WithFix("use a relative path below the kustomization, or pass the mount with --mount")
		}
	}
	for _, mount := range r.Mounts {
		if slices.ContainsFunc(strings.Split(mount, ","), func(option string) bool { return !strings.Contains(option, "=") }) {
			return Command{}, fault.Errorf("--mount %s is not understood", mount).WithFix("write it as type=bind,src=PATH,dst=PATH")
		}
		mounts = append(mounts, runtimeutil.StringToStorageMount(mount))
	}
	for _, mount := range mounts {
		if !filepath.IsAbs(mount.Src) {
			mount.Src = filepath.Join(dir, mount.Src)
		}
		args = append(args, "--mount", mount.String())
	}
	args = append(args, runtimeutil.NewContainerEnvFromStringSlice(slices.Concat(spec.Env, r.Env)).GetDockerFlags()...)
	if strings.HasPrefix(spec.Image, "-") {
		return Command{}, fault.Errorf("%q is not an image", spec.Image).WithFix("correct container.image")
	}
	return Command{Name: fmt.Sprintf("container function %s", spec.Image), Path: "docker", Args: append(args, spec.Image), Dir: dir}, nil
}
