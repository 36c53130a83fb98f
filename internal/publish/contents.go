package publish

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/manifest"
	"gitops-build/internal/oci"
	"gitops-build/internal/sealing"
)

// Contents is what a target's artifact holds, before it is sealed.
type Contents struct {
	Target config.Target
	State  *cluster.State
	Layout oci.Layout
	// root is a cluster's root Kustomization, and switchover what points it at the artifact. root is nil otherwise.
	root       *cluster.Unit
	switchover fluxobjects.Switchover
}

// AsPublished returns a target with the settings that its artifact is rendered with.
// A cluster's keeps its HelmReleases, which Flux installs as before, and leaves out what comes from other repositories.
func AsPublished(t config.Target) config.Target {
	t.ExpandHelmReleases = t.ExpandHelmReleases && !t.Recursive
	t.FetchSources = false
	return t
}

// ContentsOf returns a cluster with its variables left for Flux, and its Kustomizations pointed at the artifact.
// Any other State is published as it is.
func ContentsOf(keyring sealing.Keyring, t config.Target, state *cluster.State) (Contents, error) {
	c := Contents{Target: t, State: state, Layout: oci.Layout{Subdir: t.Subdir, IsStaged: t.Stages}}
	if state.Root().Kind != cluster.Kustomization {
		return c, nil
	}
	index := cluster.NewIndex(state)
	var followed []*cluster.Unit
	for _, unit := range state.UnitsOf(cluster.Kustomization) {
		if _, hasGap := index.NotFollowed(unit); !hasGap && !unit.StaysOnSource {
			followed = append(followed, unit)
			c.Layout.Kustomizations = append(c.Layout.Kustomizations, unit.Name)
		}
	}
	source := manifest.ID{
		Group: "source.toolkit.fluxcd.io", Kind: "OCIRepository",
		Namespace: t.FluxNamespace, Name: fluxobjects.NameFor(t.Name),
	}
	if err := checkNames(state, source, c.Layout.Kustomizations); err != nil {
		return Contents{}, err
	}
	built := state.AsStored(state.Built(), state.BuiltTrace)
	// A Secret that cannot be sealed is reported when the objects are sealed.
	willSeal, _ := keyring.For(t, built).Plan(built.Objects)
	c.root = state.Root()
	c.switchover = fluxobjects.Switchover{Flux: t.Flux, Source: source.Name, Folder: c.Layout.Folder, Sealed: willSeal}
	if state.Bootstrap.IsSynced && c.root.IsDefined() {
		c.switchover.Instance = index.Flux().Instance
	}
	c.State = state.AsStored(c.switchover.Apply(followed), state.BuiltTrace)
	return c, nil
}

// checkNames refuses a cluster whose artifact would hide one of its objects, or show one of its secrets.
func checkNames(state *cluster.State, source manifest.ID, directories []string) error {
	if own, exists := state.Objects.ByID()[source]; exists {
		return fault.Errorf("the cluster has its own %s (%s), and the artifact's source would have the same name",
			source, own.Origin).At(own.Origin, own.Line).WithFix("give the target another name in %s", config.FileName)
	}
	for _, name := range directories {
		if masked := state.Mask.Text(name); masked != name {
			return fault.Errorf("the Kustomization %s has a secret in its name, which its directory in the artifact "+
				"would show", masked).WithFix("give it a name without that variable")
		}
	}
	return nil
}
