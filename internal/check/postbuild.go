package check

import (
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

func init() { register("postbuild", Admission, missingPostBuilds, finding.PostBuildMissing) }

// missingPostBuilds reports each object that starts to use one of the cluster's variables where no postBuild replaces
// it. Any other ${NAME} is taken to be for a shell or an application.
func missingPostBuilds(p *Pass) error {
	if !p.hasBase() || p.After.Root().Kind != cluster.Kustomization {
		return nil
	}
	c := p.change()
	for _, object := range c.After.All {
		// Flux would not have replaced the variables of a root that is not defined here.
		if object.By.Definition == nil || object.By.IsRelease() || !c.IsChanged(object) {
			continue
		}
		var had []string
		if old := c.Before.Object(object.ID); old != nil {
			had = unreplacedIn(p.Before, old.Object)
		}
		for _, use := range unreplacedIn(p.After, object.Object) {
			name := strings.Trim(use, "${}")
			if slices.Contains(had, use) || !isVariableOf(c, name) || isInEnvironment(c.After, object, name) {
				continue
			}
			f := onObject(object, finding.PostBuildMissing, "uses the cluster's variable %s, and %s has no "+
				"postBuild, so Flux applies that text as it is", use, object.By).In(name).
				Because(object.By.String()+name).
				WithFix("give %s a postBuild; if the text is not for Flux, annotate the object "+
					"kustomize.toolkit.fluxcd.io/substitute: disabled", object.By)
			f.IsGuess = true
			p.Report(f)
			had = append(had, use)
		}
	}
	return nil
}

// isVariableOf reports whether the postBuild of some Kustomization sets a variable, on either side.
func isVariableOf(c *reconcile.Change, name string) bool {
	return slices.ContainsFunc(slices.Concat(c.After.Appliers, c.Before.Appliers), func(a *reconcile.Applier) bool {
		return slices.Contains(a.Variables(), name)
	})
}

// isInEnvironment reports whether a container beside an object, or the object itself, may have an environment
// variable of a name. A script can then read it from there.
func isInEnvironment(m *reconcile.Model, object *reconcile.Object, name string) bool {
	return slices.ContainsFunc(m.In(object.Key.Namespace), func(other *reconcile.Object) bool {
		if !other.MayHold(name) {
			return false
		}
		if other.Key.IsCore("ConfigMap") || other.Key.IsCore("Secret") || cluster.IsForSecret(other.ID) {
			return other != object && isLoadedAsEnvironment(m, other)
		}
		isSet := false
		manifest.Walk(other.Map(), func(path manifest.Path, scalar any) {
			isInEnv := slices.ContainsFunc(path, func(step manifest.Step) bool { return step.Key == "env" })
			// It does not count if the variable only passes itself on.
			isNamed := path.Last() == "name" && scalar == name || path.Last() == name
			isSet = isSet || isInEnv && isNamed && (other != object || !passesItselfOn(other, name))
		})
		return isSet
	})
}

// isLoadedAsEnvironment reports whether something beside a ConfigMap or a Secret may name it in envFrom.
func isLoadedAsEnvironment(m *reconcile.Model, source *reconcile.Object) bool {
	return slices.ContainsFunc(m.In(source.Key.Namespace), func(user *reconcile.Object) bool {
		return user.MayHold("envFrom") && user.MayHold(source.Key.Name)
	})
}

// passesItselfOn reports whether an object has a value that is nothing but a variable.
func passesItselfOn(object *reconcile.Object, name string) bool {
	return slices.ContainsFunc(object.TextsWith(name), func(text manifest.Text) bool {
		return text.Value == "${"+name+"}"
	})
}
