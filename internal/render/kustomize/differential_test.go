package kustomize_test

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/testkit/fixture"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random tree")
	treeCount = flag.Uint64("trees", 300, "how many random trees to compare with kustomize")
)

// oracle builds a tree with kustomize's own library.
func oracle(dir string) (output string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	options := &krusty.Options{Reorder: krusty.ReorderOptionUnspecified, LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	resources, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return "", err
	}
	text, err := resources.AsYaml()
	return string(text), err
}

// silenceOracle drops the warnings that the library prints about deprecated fields.
func silenceOracle(t *testing.T) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	stderr := os.Stderr
	os.Stderr = null
	log.SetOutput(null)
	t.Cleanup(func() {
		os.Stderr = stderr
		log.SetOutput(stderr)
		null.Close()
	})
}

func isDamage(f finding.Finding) bool {
	return f.Code == finding.PatchMisapplied || f.Code == finding.ValueMisread
}

// As kustomize, the output has kustomize's bytes. By default it differs only if a finding says so.
func TestRandomTreesEqualKustomize(t *testing.T) {
	silenceOracle(t)
	built, corrected := uint64(0), 0
	for seed := *firstSeed; seed < *firstSeed+*treeCount; seed++ {
		files := generateTree(seed)
		root := fixture.WriteFiles(t, files)
		fail := func(format string, args ...any) {
			t.Errorf("seed %d: %s", seed, fmt.Sprintf(format, args...))
			for _, name := range slices.Sorted(maps.Keys(files)) {
				if *treeCount == 1 {
					t.Logf("-- %s --\n%s", name, files[name])
				}
			}
		}
		want, wantErr := oracle(filepath.Join(root, "top"))
		raw, err := build(t, root, "top", kustomize.Options{AsKustomize: true})
		if (err == nil) != (wantErr == nil) {
			fail("the error is %v, and kustomize's is %v", err, wantErr)
		}
		if err != nil || wantErr != nil {
			continue
		}
		built++
		if got := printed(raw); got != want {
			fail("%s", diff.Diff("kustomize", []byte(want), "ours", []byte(got)))
		}
		right, err := build(t, root, "top", kustomize.Options{})
		if err != nil || printed(right) != want {
			corrected++
			if !slices.ContainsFunc(raw.Findings, isDamage) || err == nil && !slices.ContainsFunc(right.Findings, isDamage) {
				fail("the default result differs with no finding: %v\n%s", err, diff.Diff("kustomize", []byte(want), "ours", []byte(printed(right))))
			}
		}
	}
	if t.Logf("%d trees build, and %d of those are corrected", built, corrected); built < *treeCount/2 {
		t.Errorf("only %d of %d trees build, so the comparison shows little", built, *treeCount)
	}
}

func TestErrorsOfRandomTreesNameAFileAndAFix(t *testing.T) {
	for seed := range uint64(200) {
		_, err := build(t, fixture.WriteFiles(t, generateTree(seed)), "top", kustomize.Options{})
		if err == nil {
			continue
		}
		if file, _ := fault.Position(err); !strings.HasSuffix(file, ".yaml") || fault.Fix(err) == "" || strings.Contains(err.Error(), "\n") {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
