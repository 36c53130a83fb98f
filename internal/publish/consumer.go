package publish

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Consumer describes how a cluster takes a target's artifact, as far as its settings tell.
// name, if not empty, names the Flux objects in place of the target.
func (p *Publisher) Consumer(ctx context.Context, t config.Target, name string) (fluxobjects.Consumer, error) {
	if t.Semver != "" || t.Digest != "" {
		t.Tag = nil
		t.ImmutableTag = nil
	}
	d, err := DestinationOf(t, p.Head(ctx, t))
	switch {
	case err != nil:
		return fluxobjects.Consumer{}, err
	case t.Recursive && name != "":
		return fluxobjects.Consumer{},
			fault.Errorf("--name cannot name a cluster's source, since push writes that name into the artifact").
				WithFix("name the target in %s", config.FileName)
	case d.Location.IsLayout:
		return fluxobjects.Consumer{},
			fault.Errorf("Flux cannot read an OCI layout").WithFix("give --to the registry's oci:// address")
	}
	t.Digest = cmp.Or(t.Digest, d.Location.Digest)
	return fluxobjects.Consumer{
		Flux: t.Flux, Name: cmp.Or(name, fluxobjects.NameFor(t.Name)), URL: d.Location.URL(), Tag: d.Tags[0],
		Subdir: t.Subdir, Insecure: p.Access.Insecure, Signed: t.SignKey != "", Staged: t.Stages,
		Provider: p.Access.Provider.For(d.Location.Host()),
	}, nil
}

// ConsumerObjects returns the Flux objects that apply an artifact. isNamed is true if the user has chosen their name.
func (p *Publisher) ConsumerObjects(
	c Contents, consumer fluxobjects.Consumer, isNamed bool,
) (manifest.Set, finding.List, error) {
	needsKey, err := p.needsKey(c, c.State.Objects)
	if err != nil {
		return nil, nil, err
	}
	var findings finding.List
	if !isNamed && len(c.Target.Name) > validation.LabelValueMaxLength {
		findings.Add(finding.New(finding.NameShortened,
			"its name is too long for Flux, and is cut to %s, which another target may get too", consumer.Name).
			WithFix("give it a shorter name in %s, or with --name", config.FileName))
	}
	if c.root != nil {
		set, err := p.switchoverObjects(c, consumer)
		return set, findings, err
	}
	consumer.Sealed = needsKey || c.State.HasPlaceholders && len(c.Target.Recipients) > 0
	set, err := consumer.Objects()
	own := c.State.Objects.ByID()
	for _, object := range set {
		if _, exists := own[object.ID]; exists && !isNamed {
			return nil, findings, fault.Errorf("the target has its own %s, which the printed one would replace",
				object.ID).WithFix("choose the objects' name with --name")
		}
	}
	return set, findings, err
}

// needsKey reports whether Flux has to decrypt some of the objects once they are published.
func (p *Publisher) needsKey(c Contents, objects manifest.Set) (bool, error) {
	willSeal, err := p.Keyring.For(c.Target, c.State).Plan(objects)
	return len(willSeal) > 0 || secret.NeedsDecryption(objects), err
}

// switchoverObjects returns the artifact's source, and the cluster's root under the name that it has now, or the
// FluxInstance that makes it.
func (p *Publisher) switchoverObjects(c Contents, consumer fluxobjects.Consumer) (manifest.Set, error) {
	own := slices.DeleteFunc(slices.Clone(c.State.Objects), func(object manifest.Object) bool {
		return object.Owner != c.root.Name
	})
	needsKey, err := p.needsKey(c, own)
	if err != nil {
		return nil, err
	}
	consumer.KustomizationName = c.root.ID.Name
	consumer.Subdir = c.Layout.Folder(c.root.Name)
	consumer.Sealed = needsKey
	set, err := consumer.Objects()
	switch {
	case err != nil:
	case c.switchover.Instance != nil:
		set[1] = c.switchover.InstanceToApply(c.root)
	case c.root.Parent != nil && !c.root.Parent.StaysOnSource:
		set[1] = c.switchover.RootToApply(c.root)
	}
	return set, err
}
