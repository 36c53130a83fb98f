package stages

import (
	"strings"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

func parse(t *testing.T, documents ...string) manifest.Set {
	t.Helper()
	drafts, err := manifest.Parse("", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Finish(drafts)
}

const hookPod = `{apiVersion: v1, kind: Pod, metadata: {name: hook, namespace: a, annotations: {helm.sh/hook: "pre-upgrade,post-upgrade"}},
  spec: {containers: [{name: a}], volumes: [{secret: {secretName: tls}}]}}`

func TestAPreHookTakesWhatItNeeds(t *testing.T) {
	staged := Assign(parse(t, hookPod,
		`{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: certificate, namespace: a}, spec: {secretName: tls, issuerRef: {name: issuer}}}`,
		`{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: issuer, namespace: a}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: tls, namespace: elsewhere}}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: other, namespace: a}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: role}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: binding}, roleRef: {kind: ClusterRole, name: role},
  subjects: [{kind: ServiceAccount, name: default, namespace: a}, {kind: ServiceAccount, name: other, namespace: a}]}`))
	var got []string
	for _, object := range staged {
		got = append(got, object.Owner+"/"+object.ID.Name)
	}
	if want := "pre/hook pre/certificate pre/issuer pre/role pre/binding main/tls main/other"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestIndirectNeedsMoveEarlierToo(t *testing.T) {
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, kind: "
	staged := Assign(parse(t,
		`{apiVersion: v1, kind: Pod, metadata: {name: hook, namespace: a, annotations: {helm.sh/hook: pre-install}},
  spec: {serviceAccount: legacy, volumes: [{secret: {secretName: made}}, {csi: {volumeAttributes: {secretProviderClass: class}}}]}}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: legacy, namespace: a}}`,
		`{apiVersion: example.com/v1, kind: SecretProviderClass, metadata: {name: class, namespace: a}}`,
		`{apiVersion: example.com/v1, kind: VaultStaticSecret, metadata: {name: vault, namespace: a}, spec: {destination: {name: made}}}`,
		`{`+rbac+`ClusterRoleBinding, metadata: {name: binding}, roleRef: {kind: ClusterRole, name: whole}, subjects: [{kind: User, name: "system:serviceaccount:a:legacy"}]}`,
		`{`+rbac+`ClusterRole, metadata: {name: whole}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: "yes"}}]}}`,
		`{`+rbac+`ClusterRole, metadata: {name: part, labels: {part: "yes"}}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: a}, spec: {volumes: [{configMap: {name: used}}]}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: used, namespace: a, annotations: {helm.sh/hook: post-install}}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: unused, namespace: a, annotations: {helm.sh/hook: post-install}}}`))
	var got []string
	for _, object := range staged {
		got = append(got, object.Owner+"/"+object.ID.Name)
	}
	if want := "pre/hook pre/legacy pre/class pre/vault pre/binding pre/whole pre/part main/app main/used post/unused"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestReleaseHashLeavesOutSecretsAndChance(t *testing.T) {
	release := func(password, chance, image string) manifest.Set {
		return parse(t, `{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: `+password+`}}`,
			`{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {checksum/secret: `+password+`, chance: `+chance+`}}, spec: {image: `+image+`}}`)
	}
	hash := func(password, chance, image string) string {
		return ReleaseHash(release(password, chance, image), release(password, "other", image), secret.Mask{})
	}
	if first := hash("a", "a", "a"); hash("b", "b", "a") != first || hash("a", "a", "b") == first {
		t.Error("only the image may change the hash")
	}
}

func TestAHookPodIsStampedWhereItCannotBeChanged(t *testing.T) {
	container := manifest.GetMaps(Stamp(parse(t, hookPod), "hash")[0].Fields(), "spec", "containers")[0]
	if env := manifest.GetMaps(container, "env"); len(env) != 1 || env[0]["value"] != "hash" {
		t.Errorf("got %v, want the hash in a variable", container)
	}
}
