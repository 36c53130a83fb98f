//go:build conformance

package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/testkit/fixture"
)

var (
	mutationSeed  = flag.Uint64("mutation-seed", 1, "the seed of the mutations that are shown to the API server")
	mutationCount = flag.Int("mutations", 2000, "how many there are")
)

// trial is an object, with the reason for which the API server refuses it and that for which we do. Each is empty if there is none.
type trial struct {
	name          string
	fields        manifest.Map
	server, found string
}

func TestCorpusVerdictsEqualThoseOfTheAPIServer(t *testing.T) {
	objects := corpusObjects(t)
	trials := slices.Concat(objects, mutate(rand.New(rand.NewPCG(*mutationSeed, 0)), objects, *mutationCount))
	server := connect(t, startAPIServer(t, "kube-apiserver"))

	// A CRD or a Namespace is tried before it exists, and the other objects once all of those do.
	server.judge(t, trials, isFoundation)
	var foundations manifest.Set
	for _, object := range trials[:len(objects)] {
		if _, isTaken := foundations.ByID()[manifest.IDOf(object.fields)]; isFoundation(object) && object.server == "" && !isTaken {
			foundations = append(foundations, manifest.Draft{Fields: object.fields}.Object())
		}
	}
	// We are not given Flux's CRDs, so that its kinds are checked through their Go types.
	server.install(t, slices.Concat(foundations, fluxCRDs(t)))
	server.judge(t, trials, func(object trial) bool { return !isFoundation(object) })
	judgeOurselves(t, trials, foundations)

	refused, caught := 0, 0
	for _, object := range trials {
		switch {
		case object.server == "" && object.found != "":
			t.Errorf("false alarm: %s: %s", object.name, object.found)
		case object.server != "" && object.found != "":
			refused, caught = refused+1, caught+1
		case object.server != "":
			refused++
			t.Logf("missed: %s: %.300s", object.name, object.server)
		}
	}
	t.Logf("of %d objects and %d mutations, the API server refuses %d, and we catch %d", len(objects), *mutationCount, refused, caught)
	if refused < *mutationCount/3 || caught*100 < refused*95 {
		t.Error("want at least 95% caught, of many refusals")
	}
}

func TestAPIServerAgreesWithEachRule(t *testing.T) {
	server := connect(t, startAPIServer(t, "kube-apiserver"))
	server.install(t, fluxCRDs(t))
	resources := server.resources(t)
	for _, mistake := range fixture.Mistakes(t) {
		if err := server.apply(t.Context(), resources, mistake.Object, metav1.DryRunAll); (err != nil) != (mistake.Field != "") {
			t.Errorf("%s: want a refusal for %q, got %.300v", mistake.Name, mistake.Field, err)
		}
	}
}

func fluxCRDs(t *testing.T) manifest.Set {
	t.Helper()
	drafts, err := manifest.Parse("flux", []byte(must(t, "", "flux", "install", "--export", "--components-extra", "source-watcher")))
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Finish(drafts).CRDs()
}

func isFoundation(object trial) bool {
	id := manifest.IDOf(object.fields)
	return id.IsCRD() || id.IsCore("Namespace")
}

// corpusObjects returns each distinct object of the corpus, and the Namespaces that they need.
func corpusObjects(t *testing.T) []trial {
	t.Helper()
	builds := [][]string{{"kubeflow/example"}}
	for _, target := range glob(t, 14, "apps/*", "clusters/*") {
		builds = append(builds, []string{target})
	}
	for _, target := range glob(t, 4, "flux/*/clusters/*") {
		builds = append(builds, []string{target, "--recursive", "--root", target + "/../.."})
	}
	var objects []trial
	seen := map[string]bool{}
	add := func(fields manifest.Map) {
		if text := string(manifest.Print(fields)); !seen[text] {
			seen[text] = true
			objects = append(objects, trial{name: manifest.IDOf(fields).String(), fields: fields})
		}
	}
	for _, args := range builds {
		drafts, err := manifest.Parse(args[0], []byte(must(t, corpus, program, append([]string{"build", "--kube-version", "1.34.0"}, args...)...)))
		if err != nil {
			t.Fatal(err)
		}
		for _, draft := range drafts {
			add(draft.Fields)
			if namespace := draft.ID().Namespace; namespace != "" {
				add(manifest.Map{"apiVersion": "v1", "kind": "Namespace", "metadata": manifest.Map{"name": namespace}})
			}
		}
	}
	return objects
}

// judgeOurselves verifies each object as a target of its own.
func judgeOurselves(t *testing.T, trials []trial, foundations manifest.Set) {
	t.Helper()
	files := map[string]string{"cluster/all.yaml": string(foundations.YAML())}
	for i, object := range trials {
		files[fmt.Sprintf("%d.yaml", i)] = string(manifest.Print(object.fields))
	}
	dir := fixture.WriteFiles(t, files)
	// The CRDs on trial are in a run of their own, or they would serve the custom resources.
	for _, wantsCRDs := range []bool{true, false} {
		args, indexes := []string{"verify", "--no-cache", "--format", "json", "--kube-version", "1.34.0", "--with-objects", "cluster"}, []int{}
		for i, object := range trials {
			if manifest.IDOf(object.fields).IsCRD() == wantsCRDs {
				args, indexes = append(args, fmt.Sprintf("%d.yaml", i)), append(indexes, i)
			}
		}
		type message struct{ Code, Message string }
		var report struct {
			Targets []struct {
				Findings []message
				Error    message
			}
		}
		stdout, stderr, _ := run(t, dir, program, args...)
		if err := json.Unmarshal([]byte(stdout), &report); err != nil || len(report.Targets) != len(indexes) {
			t.Fatalf("verify has no result for each object: %v\n%.2000s", err, stderr)
		}
		for n, target := range report.Targets {
			found := &trials[indexes[n]].found
			*found = target.Error.Message
			for _, f := range target.Findings {
				// The API server does not look at references to other objects.
				if slices.Contains([]string{"invalid-object", "unknown-field", "api-removed", "kind-unknown", "namespace-unknown", "empty-output"}, f.Code) {
					*found = f.Message
				}
			}
		}
	}
}

type apiServer struct {
	config *rest.Config
	client dynamic.Interface
}

func connect(t *testing.T, kubeconfig string) apiServer {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return apiServer{config, dynamic.NewForConfigOrDie(config)}
}

// resources returns what the server serves now.
func (s apiServer) resources(t *testing.T) map[schema.GroupVersionKind]metav1.APIResource {
	t.Helper()
	_, lists, err := discovery.NewDiscoveryClientForConfigOrDie(s.config).ServerGroupsAndResources()
	if err != nil {
		t.Fatal(err)
	}
	resources := map[schema.GroupVersionKind]metav1.APIResource{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				resources[schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)] = resource
			}
		}
	}
	return resources
}

// apply is a server-side apply, as that of Flux. Unlike Flux, it refuses every unknown field.
func (s apiServer) apply(ctx context.Context, resources map[schema.GroupVersionKind]metav1.APIResource, fields manifest.Map, dryRun ...string) error {
	id := manifest.IDOf(fields)
	kind := schema.FromAPIVersionAndKind(manifest.GetString(fields, "apiVersion"), id.Kind)
	resource, isServed := resources[kind]
	if !isServed {
		return fmt.Errorf("%s is not served", kind)
	}
	namespace := ""
	if resource.Namespaced {
		namespace = cmp.Or(id.Namespace, "default")
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: "test", Force: new(true), FieldValidation: "Strict", DryRun: dryRun}
	_, err = s.client.Resource(kind.GroupVersion().WithResource(resource.Name)).Namespace(namespace).Patch(ctx, id.Name, types.ApplyPatchType, body, options)
	return err
}

func (s apiServer) judge(t *testing.T, trials []trial, isDue func(trial) bool) {
	t.Helper()
	resources := s.resources(t)
	memo.Each(len(trials), func(i int) {
		if !isDue(trials[i]) {
			return
		}
		if err := s.apply(t.Context(), resources, trials[i].fields, metav1.DryRunAll); err != nil {
			trials[i].server = err.Error()
		}
	})
}

// install applies objects, and waits until the kind of each CRD is served.
func (s apiServer) install(t *testing.T, objects manifest.Set) {
	t.Helper()
	resources, waiting := s.resources(t), map[manifest.ID]bool{}
	for _, object := range objects {
		fields := object.Fields()
		if object.ID.IsCRD() {
			// No conversion webhook runs here.
			delete(manifest.GetMap(fields, "spec"), "conversion")
			waiting[manifest.KindDefinedBy(fields)] = true
		}
		if err := s.apply(t.Context(), resources, fields); err != nil {
			t.Fatalf("%s: %v", object.ID, err)
		}
	}
	err := wait.PollUntilContextTimeout(t.Context(), time.Second, 2*time.Minute, false, func(context.Context) (bool, error) {
		for kind := range s.resources(t) {
			delete(waiting, manifest.ID{Group: kind.Group, Kind: kind.Kind})
		}
		return len(waiting) == 0, nil
	})
	if err != nil {
		t.Fatalf("these kinds are not served: %v", waiting)
	}
}
