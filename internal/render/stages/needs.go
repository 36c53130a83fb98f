package stages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// needs finds the objects without which another one cannot become ready.
type needs struct {
	// providers holds, by a kind and a name, the object itself, what makes it, and for a ServiceAccount its bindings.
	providers map[manifest.ID][]provider
}

// provider is an object by its index, and the namespace in which it serves. That is "" for any.
type provider struct {
	index     int
	namespace string
}

// secretMakers lists the kinds from which a controller makes a Secret.
var secretMakers = []string{"ExternalSecret", "SealedSecret", "Certificate", "OnePasswordItem", "VaultStaticSecret", "VaultDynamicSecret", "VaultPKISecret"}

// roleLabel is the kind under which a ClusterRole is found by each of its labels, as aggregation does.
const roleLabel = "label of a ClusterRole"

func newNeeds(set manifest.Set) needs {
	n := needs{providers: map[manifest.ID][]provider{}}
	for i, object := range set {
		add := func(kind, namespace, name string) {
			id := manifest.ID{Kind: kind, Name: name}
			n.providers[id] = append(n.providers[id], provider{i, namespace})
		}
		id := object.ID
		add(id.Kind, id.Namespace, id.Name)
		switch {
		case id.Kind == "RoleBinding" || id.Kind == "ClusterRoleBinding":
			for _, subject := range manifest.GetMaps(object.Fields(), "subjects") {
				name := manifest.GetString(subject, "name")
				if account, ok := strings.CutPrefix(name, "system:serviceaccount:"); ok {
					namespace, name, _ := strings.Cut(account, ":")
					add("ServiceAccount", namespace, name)
				}
				add(manifest.GetString(subject, "kind"), cmp.Or(manifest.GetString(subject, "namespace"), id.Namespace), name)
			}
		case id.Kind == "ClusterRole":
			for key, value := range manifest.GetMap(object.Fields(), "metadata", "labels") {
				add(roleLabel, "", fmt.Sprint(key, "=", value))
			}
		case slices.Contains(secretMakers, id.Kind):
			spec := manifest.GetMap(object.Fields(), "spec")
			add("Secret", id.Namespace, cmp.Or(manifest.GetString(spec, "secretName"), manifest.GetString(spec, "target", "name"), manifest.GetString(spec, "destination", "name"), id.Name))
		}
	}
	return n
}

// of returns the indexes of what an object needs directly.
func (n needs) of(object manifest.Object) []int {
	if object.ID.IsCRD() {
		return nil
	}
	fields := object.Fields()
	// A binding needs its role, and none of its other subjects.
	delete(fields, "subjects")
	wanted := manifest.References(fields)
	for _, selector := range manifest.GetMaps(fields, "aggregationRule", "clusterRoleSelectors") {
		for key, value := range manifest.GetMap(selector, "matchLabels") {
			wanted = append(wanted, manifest.ID{Kind: roleLabel, Name: fmt.Sprint(key, "=", value)})
		}
	}
	if Runs(object.ID) {
		if !slices.ContainsFunc(wanted, func(id manifest.ID) bool { return id.Kind == "ServiceAccount" }) {
			wanted = append(wanted, manifest.ID{Kind: "ServiceAccount", Name: "default"})
		}
		wanted = append(wanted, manifest.ID{Kind: "Group", Name: "system:serviceaccounts:" + object.ID.Namespace})
	}
	var indexes []int
	for _, id := range wanted {
		for _, p := range n.providers[id] {
			if p.namespace == object.ID.Namespace || p.namespace == "" || object.ID.Namespace == "" {
				indexes = append(indexes, p.index)
			}
		}
	}
	return indexes
}
