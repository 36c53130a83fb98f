package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/age"

	"gitops-build/internal/testkit"
)

const writers = 20

// race starts one process for each writer, all at once, and kills every fourth at some point of its work.
// It returns the writers that have reported success.
func (w sandbox) race(argsOf func(writer int) []string) []int {
	w.Helper()
	random := rand.New(rand.NewPCG(1, 0))
	firstDone := make(chan struct{})
	noteDone := sync.OnceFunc(func() { close(firstDone) })
	var mu sync.Mutex
	var succeeded []int
	var all sync.WaitGroup
	for i := range writers {
		cmd := w.command(testkit.Program, argsOf(i)...)
		var log strings.Builder
		cmd.Stderr = &log
		w.check(cmd.Start())
		isVictim := i%4 == 1
		if delay := time.Duration(random.IntN(150)) * time.Millisecond; isVictim {
			all.Go(func() {
				// By then the others have started, and are waiting or writing.
				<-firstDone
				time.Sleep(delay)
				_ = cmd.Process.Kill() // It may have ended already.
			})
		}
		all.Go(func() {
			err := cmd.Wait()
			noteDone()
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				succeeded = append(succeeded, i)
			} else if !isVictim || cmd.ProcessState.Exited() {
				w.Errorf("writer %d: %v\n%s", i, err, &log)
			}
		})
	}
	all.Wait()
	return succeeded
}

// checkTidy fails unless the next run removes what a killed one has staged.
func (w sandbox) checkTidy(args ...string) {
	w.Helper()
	w.must(testkit.Program, args...)
	w.check(filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), ".tmp-") {
			w.Errorf("%s is left", path)
		}
		return err
	}))
}

func TestConcurrentRotationsAreAllKept(t *testing.T) {
	t.Parallel()
	w := newSandbox(t)
	identity, err := age.GenerateX25519Identity()
	w.check(err)
	w.env = append(w.env, "SOPS_AGE_KEY="+identity.String(), "OWN_PROCESS=1")
	w.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}")
	w.write("c/templates/secret.yaml", fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {
		{{ range until %d }}k{{ . }}: x{{ randAlphaNum 12 }}, {{ end }} }}`, writers))
	target := []string{"c", "-n", "shop", "--generated", "values/c.yaml"}
	generate := append([]string{"generate", "--seal", identity.Recipient().String()}, target...)
	w.must(testkit.Program, generate...)
	w.write(stagedName("values/c.yaml"), "")
	before := w.must(testkit.Program, append([]string{"build"}, target...)...)

	succeeded := w.race(func(i int) []string {
		return append([]string{"generate", fmt.Sprint("--rotate=Secret/s:k", i)}, target...)
	})
	after := w.must(testkit.Program, append([]string{"build"}, target...)...)
	for _, i := range succeeded {
		if old := regexp.MustCompile(fmt.Sprintf(` k%d: \w+`, i)).FindString(before); strings.Contains(after, old) {
			t.Errorf("the rotation of%s is lost", old)
		}
	}
	w.checkTidy(generate...)
}

// stagedName returns a file that a killed run may have left while it was writing another.
func stagedName(name string) string {
	prefix := fmt.Sprintf(".tmp-%.4x-", sha256.Sum256([]byte(filepath.Base(name))))
	return filepath.Join(filepath.Dir(name), prefix+strings.Repeat("A", 26))
}

func TestConcurrentLocksAreAllKept(t *testing.T) {
	t.Parallel()
	w := newSandbox(t)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(rw, namespace("remote"))
	}))
	defer server.Close()
	urlOf := func(i int) string { return fmt.Sprintf("%s/%d.yaml", server.URL, i) }
	for i := range writers {
		w.write(fmt.Sprintf("app%d/kustomization.yaml", i), "resources: ["+urlOf(i)+"]")
	}
	w.write(stagedName("gitops-build.lock"), "")
	for _, i := range w.race(func(i int) []string { return []string{"lock", fmt.Sprint("app", i)} }) {
		if !strings.Contains(w.read("gitops-build.lock"), urlOf(i)) {
			t.Errorf("the pin of app%d is lost", i)
		}
	}
	w.checkTidy("lock", "app0")
}

// The post-renderer counts the updates so far in the very file that the command rewrites, and adds one.
func TestConcurrentUpdatesOfOneFileTakeTurns(t *testing.T) {
	const counted = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}, data: {key: %s}}\n"
	for file, flags := range map[string][]string{
		"accepted.yaml":  {"--accept", "--accepted", "accepted.yaml"},
		"manifests.yaml": {"--update"},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			w := newSandbox(t)
			w.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}")
			w.write("c/templates/map.yaml", fmt.Sprintf(counted, "COUNT"))
			w.write("manifests.yaml", fmt.Sprintf(counted, "none"))
			count := `sed -n 's/.*tally\(x*\).*/\1/p' ` + file + " 2>/dev/null"
			w.write("count.sh", "#!/bin/sh\n"+`sed "s/COUNT/tally$(`+count+`)x/"`)
			w.write(stagedName(file), "")
			args := []string{"verify", "c", "--post-renderer", "./count.sh", "--manifests", "manifests.yaml"}
			args = append(args, flags...)
			succeeded := w.race(func(int) []string { return args })
			tally := regexp.MustCompile(`tally(x*)`).FindStringSubmatch(w.read(file))
			if len(tally[1]) < len(succeeded) {
				t.Errorf("%d runs have succeeded, and the file shows %d", len(succeeded), len(tally[1]))
			}
			w.checkTidy(args...)
		})
	}
}

func TestConcurrentTagsOfALayoutAreAllKept(t *testing.T) {
	t.Parallel()
	w := newSandbox(t)
	for i := range writers {
		w.write(fmt.Sprint(i, ".yaml"), namespace(fmt.Sprint("n", i)))
	}
	w.write(stagedName("out/index.json"), "")
	addressOf := func(i int) string { return fmt.Sprint("oci-layout://out:n", i) }
	push := func(i int) []string { return []string{"push", fmt.Sprint(i, ".yaml"), "--to", addressOf(i)} }
	for _, i := range w.race(push) {
		if got := w.must(testkit.Program, "pull", addressOf(i)); !strings.Contains(got, fmt.Sprintf("name: n%d\n", i)) {
			t.Errorf("the tag n%d holds:\n%s", i, got)
		}
	}
	w.checkTidy("push", "0.yaml", "--to", "oci-layout://out:last")
}

func TestConcurrentPushesToAnImmutableTagHaveOneWinner(t *testing.T) {
	t.Parallel()
	w := newSandbox(t)
	codes := make([]int, writers)
	var all sync.WaitGroup
	for i := range writers {
		w.write(fmt.Sprint(i, ".yaml"), namespace(fmt.Sprint("n", i)))
	}
	for i := range writers {
		all.Go(func() {
			codes[i] = w.run("push", fmt.Sprint(i, ".yaml"), "--to", "oci-layout://out", "--immutable-tag", "v1").code
		})
	}
	all.Wait()
	published := w.must(testkit.Program, "pull", "oci-layout://out:v1")
	for i, code := range codes {
		want := 1
		if strings.Contains(published, fmt.Sprintf("name: n%d\n", i)) {
			want = exitOK
		}
		if code != want {
			t.Errorf("push %d has the exit code %d, and the tag holds:\n%s", i, code, published)
		}
	}
}
