package fluxinstall_test

import (
	"maps"
	"testing"

	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
)

func read(t *testing.T, text, version string) fluxinstall.Installation {
	t.Helper()
	drafts, err := manifest.Parse("cluster.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	objects := map[manifest.ID]manifest.Map{}
	c := fluxinstall.Cluster{Namespace: "flux-system", Find: func(id manifest.ID) manifest.Map { return objects[id] }}
	for _, draft := range drafts {
		objects[draft.ID()] = draft.Fields
		if kind := draft.ID().Kind; kind == "HelmRelease" || kind == "FluxInstance" {
			c.Holders = append(c.Holders, draft.ID())
		}
	}
	return fluxinstall.Read(c, version)
}

func object(apiVersion, kind, name, rest string) string {
	return "---\n{apiVersion: " + apiVersion + ", kind: " + kind +
		", metadata: {namespace: flux-system, name: " + name +
		"}, " + rest + "}\n"
}

func controller(metadata, container string) string {
	return object("apps/v1", "Deployment", "kustomize-controller"+metadata,
		"spec: {template: {spec: {containers: [{"+container+"}]}}}")
}

func instance(spec string) string {
	return object("fluxcd.controlplane.io/v1", "FluxInstance", "flux", "spec: {"+spec+"}")
}

func release(spec string) string {
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "flux",
		"spec: {chart: {spec: {chart: flux-instance}}, "+spec+"}")
}

func TestParseVersion(t *testing.T) {
	for stated, want := range map[string][2]bool{
		"v2.8.5": {false, false}, "2.8": {true, false}, "2.8.x": {true, false}, "2.9.0-rc.1": {true, true},
		"2.x": {true, true}, ">=2.7 <2.9": {true, false}, "2.10.1": {true, true},
	} {
		version := fluxinstall.ParseVersion(stated)
		if got := [2]bool{version.IsAtLeast(fluxinstall.Flux286), version.IsAtLeast(fluxinstall.Flux29)}; got != want {
			t.Errorf("%s: got %v", stated, got)
		}
	}
	for _, stated := range []string{"", "latest", "1.9.4", "${VERSION}"} {
		if version := fluxinstall.ParseVersion(stated); version.IsKnown() || version.IsBefore(fluxinstall.Flux210) {
			t.Errorf("%q counts as a version", stated)
		}
	}
}

func TestWhereTheVersionComesFrom(t *testing.T) {
	const label = ", labels: {app.kubernetes.io/version: v2.8.8}"
	for _, test := range []struct{ objects, flag, want string }{
		{"", "", ""},
		{controller(label, "image: kustomize-controller:v1.8.5"), "", "v2.8.8"},
		{controller(label, "image: kustomize-controller:v1.10.3"), "", "2.10"},
		{controller(label, ""), "2.9", "2.9"},
		{instance("distribution: {version: 2.9.x}"), "", "2.9.x"},
		{release("values: {instance: {distribution: {version: 2.9.4}}}"), "", "2.9.4"},
		{release(""), "", "2.x"},
		{release("valuesFrom: [{kind: Secret, name: values}]"), "", ""},
		{release("kubeConfig: {}"), "", ""},
	} {
		if got := read(t, test.objects, test.flag).Version.Stated; got != test.want {
			t.Errorf("%s: got %q", test.objects, got)
		}
	}
}

func TestTheArgumentsOfAController(t *testing.T) {
	flux := read(t, controller("", `args: [--no-remote-bases=true, --default-service-account=tenant,
  "--feature-gates=StrictPostBuildSubstitutions=false,ExternalArtifact=true"]`), "2.10")
	c := flux.Controllers[fluxinstall.KustomizeController]
	if !c.ForbidsRemoteBases || c.ForbidsCrossNamespace || c.DefaultAccount != "tenant" {
		t.Errorf("got %+v", c)
	}
	if !flux.EmptiesUnsetVariables() || flux.RefusesExternalArtifacts(fluxinstall.KustomizeController) {
		t.Errorf("the gates are %v", c.Gates)
	}
	if flux.RefusesExternalArtifacts(fluxinstall.HelmController) {
		t.Error("a controller that is not known refuses something")
	}
}

func TestAPatchReachesOnlyTheControllersOfItsTarget(t *testing.T) {
	patch := func(target, gate string) string {
		return "{target: {" + target + "}, patch: '- {op: add, path: /spec/template/spec/containers/0/args/-, " +
			"value: --feature-gates=" + gate + "=true}'},"
	}
	flux := read(t, instance("cluster: {multitenant: true}, kustomize: {patches: ["+
		patch("kind: Deployment, name: (helm|source)-controller", "A")+patch("name: helm", "B")+
		patch("labelSelector: app.kubernetes.io/part-of=flux", "C")+patch("kind: Service", "D")+"]}"), "")
	helm := flux.Controllers[fluxinstall.HelmController]
	if !maps.Equal(helm.Gates, map[string]bool{"A": true, "C": true}) || helm.DefaultAccount != "default" {
		t.Errorf("helm-controller has %+v", helm)
	}
	gates := flux.Controllers[fluxinstall.KustomizeController].Gates
	if !maps.Equal(gates, map[string]bool{"C": true}) {
		t.Errorf("kustomize-controller has %v", gates)
	}
}

func TestSync(t *testing.T) {
	values := object("v1", "ConfigMap", "values", `data: {values.yaml: "instance: {sync: {url: oci://a, path: old}}"}`)
	const from = "valuesFrom: [{kind: ConfigMap, name: values}], "
	inline := release(from + "values: {instance: {sync: {kind: OCIRepository, ref: live, path: new}}}")
	source, root := read(t, values+inline, "").Instance.Sync()
	if manifest.IDOf(source).String() != "OCIRepository/flux-system/flux-system" ||
		manifest.GetString(source, "spec", "ref", "tag") != "live" ||
		manifest.GetString(root, "spec", "path") != "new" {
		t.Errorf("got %v and %v", source, root)
	}
	// Values that cannot be read may hold patches for the root.
	partial := release(from + "values: {instance: {sync: {url: oci://a}}}")
	if source, _ := read(t, partial, "").Instance.Sync(); source != nil {
		t.Errorf("got %v", source)
	}
}
