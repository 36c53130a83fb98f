//go:build conformance

package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

	"gitops-build/internal/check/admission"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

var (
	pairSeed  = flag.Uint64("pair-seed", 1, "the seed of the old and new objects that are shown to the API server")
	pairCount = flag.Int("pairs", 1000, "how many there are")
)

func TestVerdictsOnChangesEqualThoseOfTheAPIServer(t *testing.T) {
	in := readIngredients(t)
	updates := fixture.Updates(t)
	r := rand.New(rand.NewPCG(*pairSeed, 0))
	var pairs []*pair
	for i := range *pairCount {
		pairs = append(pairs, in.seedPair(t, r, fmt.Sprint("p", i), updates))
	}
	startControlPlane(t, in.cluster(t)).judgePairs(t, pairs)
	checkPairs(t, pairs, in.cluster(t))

	refused := map[string]int{}
	missed := 0
	updated := 0
	for _, p := range pairs {
		switch {
		case p.server == "" && p.found != "":
			t.Errorf("false alarm: %s: %s: %s", p.name, p.description, p.found)
		case p.server != "" && p.found == "":
			missed++
			t.Logf("missed: %s: %s: %.300s", p.name, p.description, p.server)
		}
		if p.before != nil {
			updated++
		}
		if p.server != "" {
			refused[subjectOf(p.server)]++
			refused["all"]++
		}
	}
	t.Logf("of %d updates and %d new objects, the API server refuses %v, and we miss %d",
		updated, len(pairs)-updated, refused, missed)
	if updated < *pairCount/2 || len(refused) < len(subjects)+2 || missed*100 > refused["all"]*5 {
		t.Error("want at least 95% predicted, of many refusals of every subject")
	}
}

// subjects tells from a refusal what it is about. Any other is about the update itself.
var subjects = [][2]string{
	{"Pod Security", "violates PodSecurity"}, {"policies", "ValidatingAdmissionPolicy"}, {"quotas", "quota: "},
	{"RBAC", "system:serviceaccount"}, {"LimitRanges", " usage per "},
}

func subjectOf(refusal string) string {
	for _, subject := range subjects {
		if strings.Contains(refusal, subject[1]) {
			return subject[0]
		}
	}
	return "updates"
}

func TestAPIServerAgreesWithEachUpdateRule(t *testing.T) {
	updates := fixture.Updates(t)
	var pairs []*pair
	for i, u := range updates {
		p := &pair{name: fmt.Sprint("p", i), before: u.Before, after: u.After}
		p.setRules(t, rules{})
		pairs = append(pairs, p)
	}
	startControlPlane(t, readIngredients(t).cluster(t)).judgePairs(t, pairs)
	for i, u := range updates {
		if p := pairs[i]; p.before == nil || (p.server != "") != (u.Field != "") {
			t.Errorf("%s: want a refusal for %q, got %.300q", u.Name, u.Field, p.server)
		}
	}
}

func TestBuiltInRolesEqualThoseOfTheAPIServer(t *testing.T) {
	server := startControlPlane(t, nil)
	for name, ours := range admission.BuiltInRoles {
		theirs, err := server.typed.RbacV1().ClusterRoles().Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		_, lacking := validation.Covers(ours, theirs.Rules)
		_, extra := validation.Covers(theirs.Rules, ours)
		if len(lacking)+len(extra) > 0 {
			t.Errorf("%s lacks %v, and should not have %v", name, lacking, extra)
		}
	}
}

// judgePairs gives each pair the API server's verdict on its new object. A pair whose old one is refused loses that.
func (c controlPlane) judgePairs(t *testing.T, pairs []*pair) {
	t.Helper()
	forEach := func(step func(*pair) error) {
		var group errgroup.Group
		group.SetLimit(16)
		for _, p := range pairs {
			group.Go(func() error { return step(p) })
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(10 * cacheDelay)
	}
	forEach(func(p *pair) error {
		for _, object := range p.rules {
			if err := c.apply(t.Context(), c.served, object.Fields()); err != nil {
				return fmt.Errorf("%s: %w", object.ID, err)
			}
		}
		return c.resetQuotas(t.Context(), p.name)
	})
	forEach(func(p *pair) error {
		if c.reconcile(t.Context(), p, p.before) == nil {
			return nil
		}
		// The base must work, so the new object is then one that the change adds.
		id := manifest.IDOf(p.before)
		resource := c.served[schema.FromAPIVersionAndKind(manifest.GetString(p.before, "apiVersion"), id.Kind)]
		version, _ := schema.ParseGroupVersion(manifest.GetString(p.before, "apiVersion"))
		p.before = nil
		err := c.client.Resource(version.WithResource(resource.Name)).Namespace(id.Namespace).
			Delete(t.Context(), id.Name, *metav1.NewDeleteOptions(0))
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	forEach(func(p *pair) error {
		// Flux applies an object again at each interval, and the API server may refuse only that.
		for range 2 {
			if err := c.reconcile(t.Context(), p, p.after); err != nil {
				p.server = err.Error()
			}
		}
		return nil
	})
}

// checkPairs runs check on a repository in which each pair is a cluster.
func checkPairs(t *testing.T, pairs []*pair, shared manifest.Set) {
	t.Helper()
	const kustomization = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, " +
		"metadata: {name: app, namespace: %[1]s}, spec: {interval: 5m, prune: true, path: apps/%[1]s, %[2]s" +
		"sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}"
	base := map[string]string{
		"gitops-build.yaml": "{version: 1, targets: [{path: clusters/*, recursive: true, kubeVersion: 1.34.0}]}",
	}
	change := map[string]string{}
	for _, p := range pairs {
		account := ""
		if p.hasTenant {
			account = "serviceAccountName: tenant, "
		}
		base["clusters/"+p.name+"/rules.yaml"] = string(slices.Concat(shared, p.rules).YAML())
		base["clusters/"+p.name+"/app.yaml"] = fmt.Sprintf(kustomization, p.name, account)
		base["apps/"+p.name+"/object.yaml"] = "# The change adds an object.\n"
		if p.before != nil {
			base["apps/"+p.name+"/object.yaml"] = string(manifest.Print(p.before))
		}
		change["apps/"+p.name+"/object.yaml"] = string(manifest.Print(p.after))
	}
	dir := fixture.WriteFiles(t, base)
	fixture.Commit(t, dir)
	fixture.WriteIn(t, dir, change)
	var report struct {
		Targets []struct {
			Name     string
			Findings []struct{ Code, Severity, Message string }
		}
	}
	// Through env, it keeps the PATH that has git.
	command := append(fixture.Environment(t.TempDir()), program, "check", "--base", "HEAD", "--format", "json")
	stdout, stderr, code := run(t, dir, "env", command...)
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || code > 1 {
		t.Fatalf("check exits with %d: %v\n%.2000s", code, err, stderr)
	}
	for _, target := range report.Targets {
		p := pairs[slices.IndexFunc(pairs, func(p *pair) bool { return p.name == target.Name })]
		for _, f := range target.Findings {
			// The API server does not look at references to other objects.
			if f.Severity == "error" && f.Code != "reference-missing" && f.Code != "service-unmatched" {
				p.found = f.Message
			}
		}
	}
}
