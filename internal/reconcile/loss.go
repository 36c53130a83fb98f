package reconcile

import (
	"slices"

	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

// databases lists the resources whose operators delete their claims with them, unless they are told otherwise.
var databases = []manifest.ID{
	{Group: "postgresql.cnpg.io", Kind: "Cluster"},
	{Group: "postgres-operator.crunchydata.com", Kind: "PostgresCluster"},
	{Group: "acid.zalan.do", Kind: "postgresql"},
	{Group: "elasticsearch.k8s.elastic.co", Kind: "Elasticsearch"},
}

// LossOf says what else is deleted with an object, or returns "".
func LossOf(object manifest.Object) string {
	const claims = "its claims and their data"
	spec := func() manifest.Map { return manifest.GetMap(object.Fields(), "spec") }
	switch kind := object.ID.GroupKind(); {
	case kind == manifest.FluxInstanceKind:
		return "Flux itself, which the operator uninstalls"
	case slices.Contains(databases, kind) && spec()["volumeClaimDeletePolicy"] != "DeleteOnScaledownOnly":
		return claims
	case kind == manifest.ID{Group: "apps", Kind: "StatefulSet"} && spec()["volumeClaimTemplates"] != nil &&
		manifest.Get(spec(), "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
		return claims
	}
	return verify.LostWith(object.ID)
}

// Loss is LossOf the object.
func (o *Object) Loss() string { return LossOf(o.Object) }
