package workspace

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gitops-build/internal/disk"
)

// Op is a way to look at a path.
type Op byte

const (
	opStat Op = 's'
	opRead Op = 'r'
	opList Op = 'l'
)

// Input is one look that a render took at the file system.
type Input struct {
	Op   Op
	Path string
}

// FilesRead returns the paths of the inputs that are the content of a file.
func FilesRead(inputs []Input) []string {
	var paths []string
	for _, in := range inputs {
		if in.Op == opRead {
			paths = append(paths, in.Path)
		}
	}
	return paths
}

type digestKey struct {
	scope string
	input Input
}

// log is the record of a Reader.
type log struct {
	mu       sync.Mutex
	digests  map[Input]string
	contents map[string][]byte
	// touched holds each symlink followed and each real path looked at, and
	// whether all that is under the path counts too.
	touched      map[string]bool
	unrepeatable bool
	// isDigested is true if the content of files counts even under SkipDigests.
	isDigested bool
	// merged holds the records that have been added to this one.
	merged map[*log]bool
}

func newLog() *log {
	return &log{
		digests: map[Input]string{}, contents: map[string][]byte{}, touched: map[string]bool{}, merged: map[*log]bool{},
	}
}

func (l *log) record(in Input, digest, resolved string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old, ok := l.digests[in]; ok && old != digest {
		l.unrepeatable = true
	}
	l.digests[in] = digest
	l.touched[resolved] = l.touched[resolved] || in.Op == opList
}

func (l *log) touch(paths ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, path := range paths {
		l.touched[path] = true
	}
}

func (l *log) keep(path string, data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.contents[path] = data
}

func (l *log) content(path string) ([]byte, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	data, ok := l.contents[path]
	return data, ok
}

// describe returns a digest of what a look found, the same in any checkout.
func (r *Reader) describe(p place, content []byte) string {
	hash := sha256.New()
	hash.Write([]byte(strconv.Itoa(int(p.kind)) + disk.Rel(r.scope.Root, p.resolved) + "\x00"))
	if !r.workspace.SkipDigests || r.log.isDigested {
		hash.Write(content)
	}
	return string(hash.Sum(nil))
}

// recordFailure keeps a render that went on without an input from being reused once the input can be read.
func (r *Reader) recordFailure(in Input, p place) { r.log.record(in, "unreadable", p.resolved) }

// MergeInputs adds the record of a Fork, which must be done reading, to r's.
func (r *Reader) MergeInputs(fork *Reader) {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	if r.log.merged[fork.log] {
		return
	}
	r.log.merged[fork.log] = true
	maps.Copy(r.log.digests, fork.log.digests)
	r.log.unrepeatable = r.log.unrepeatable || fork.log.unrepeatable
	for path, below := range fork.log.touched {
		r.log.touched[path] = r.log.touched[path] || below
	}
}

// Merge is MergeInputs for work that is wholly r's own. It also takes the files' contents, and the downloads.
func (r *Reader) Merge(fork *Reader) {
	r.MergeInputs(fork)
	pins := fork.pins.Pins()
	for _, pin := range pins.Charts {
		r.pins.AddChart(pin)
	}
	for _, pin := range pins.Remotes {
		r.pins.AddRemote(pin)
	}
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	maps.Copy(r.log.contents, fork.log.contents)
}

// Unrepeatable notes that the render depends on something that the record cannot
// show: a plugin, a pipe, or remote content that may change.
func (r *Reader) Unrepeatable() {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	r.log.unrepeatable = true
}

// PrepareForProgram must come before a plugin runs. A plugin may read any file, and the record cannot show which.
func (r *Reader) PrepareForProgram() error {
	r.Unrepeatable()
	return r.checkouts().Fill(r.scope.Root)
}

// Repeatable reports whether the same inputs are sure to give the same render.
func (r *Reader) Repeatable() bool {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	return !r.log.unrepeatable
}

// Contents returns the files that were read.
func (r *Reader) Contents() [][]byte {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	return slices.Collect(maps.Values(r.log.contents))
}

// Record returns the looks taken so far, with paths relative to the root, and
// one digest of all that they found.
func (r *Reader) Record() ([]Input, string) {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	digests := make(map[Input]string, len(r.log.digests))
	for in, digest := range r.log.digests {
		digests[Input{Op: in.Op, Path: disk.Rel(r.scope.Root, in.Path)}] = digest
	}
	inputs := slices.SortedFunc(maps.Keys(digests), func(a, b Input) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Op, b.Op))
	})
	return inputs, sum(inputs, func(in Input) string { return digests[in] })
}

// Replay takes the looks of a Record again, and returns the digest that Record
// would give now. It leaves r's own record alone.
func (r *Reader) Replay(inputs []Input) string {
	return sum(inputs, func(in Input) string {
		in.Path = filepath.Join(r.scope.Root, filepath.FromSlash(in.Path))
		digest, _ := r.workspace.digests.Do(digestKey{r.ScopeKey(in.Path), in}, func() (string, error) {
			return r.Fork().look(in), nil
		})
		return digest
	})
}

// Retrace is Replay for a Reader that sees its own view of the files. The looks go on its record, which must be empty.
func (r *Reader) Retrace(inputs []Input) string {
	return sum(inputs, func(in Input) string {
		in.Path = filepath.Join(r.scope.Root, filepath.FromSlash(in.Path))
		return r.look(in)
	})
}

// look returns the digest of what one look finds. One that fails leaves no digest, which matches no record.
func (r *Reader) look(in Input) string {
	switch in.Op {
	case opStat:
		_, _, _ = r.Stat(in.Path)
	case opList:
		_, _ = r.List(in.Path)
	case opRead:
		if !r.isStream(in.Path) {
			_, _ = r.ReadFile(in.Path)
		}
	}
	return r.log.digests[in]
}

func sum(inputs []Input, digest func(Input) string) string {
	hash := sha256.New()
	for _, in := range inputs {
		fmt.Fprintf(hash, "%c%s\x00%s\x00", in.Op, in.Path, digest(in))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Touched returns the real paths that the reads so far depend on. A path maps
// to true if anything under it matters too.
func (r *Reader) Touched() map[string]bool {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	return maps.Clone(r.log.touched)
}

// MovedTo returns the record as another checkout would have it, if the same paths hold the same there.
// r must be done reading.
func (r *Reader) MovedTo(other *Reader) *Reader {
	moved := other.ForkWithDigests()
	move := func(path string) string {
		if !disk.Within(r.scope.Root, path) {
			return path
		}
		return other.scope.Root + strings.TrimPrefix(path, r.scope.Root)
	}
	for in, digest := range r.log.digests {
		moved.log.digests[Input{Op: in.Op, Path: move(in.Path)}] = digest
	}
	for path, data := range r.log.contents {
		moved.log.contents[move(path)] = data
	}
	for path, below := range r.log.touched {
		moved.log.touched[move(path)] = below
	}
	return moved
}
