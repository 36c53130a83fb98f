package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"gitops-build/internal/disk"
	"gitops-build/internal/workspace"
)

// fileSystem is all that kustomize sees of the disk. It has only the methods
// that a build calls.
type fileSystem struct {
	filesys.FileSystem
	*run
}

// errFolder ends each part of kustomize's error that tells of a probe only.
var errFolder = errors.New("is a folder")

// ReadFile serves kustomizations rewritten, virtual files from memory, and the
// rest through the target's Reader.
func (s fileSystem) ReadFile(path string) ([]byte, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, s.fail(err)
	}
	if v := s.virtual.find(path); v != nil && v.content != nil {
		return s.checked(v.content())
	}
	dir, name := filepath.Dir(path), filepath.Base(path)
	if names := konfig.RecognizedKustomizationFileNames(); dir == s.entering && slices.Contains(names, name) {
		return s.readKustomization(dir, name, name == names[len(names)-1])
	}
	if kind, _, err := s.readerFor(path).Stat(path); err == nil && kind == workspace.Dir {
		return nil, errFolder
	}
	return s.readerFor(path).ReadFile(path)
}

func (s fileSystem) checked(data []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, s.fail(err)
	}
	s.noteInput(data)
	return data, nil
}

// readKustomization answers kustomize's probe for each of the three names.
func (s fileSystem) readKustomization(dir, name string, isLast bool) ([]byte, error) {
	if isLast {
		s.entering = ""
	}
	if v := s.virtual.find(dir); v != nil {
		if name != konfig.DefaultKustomizationFileName() {
			return nil, fs.ErrNotExist
		}
		return s.checked(s.enter(v.kustomization))
	}
	if found, err := Find(s.readerFor(dir), dir); err == nil && found != "" && filepath.Base(found) != name {
		return nil, fs.ErrNotExist
	}
	f, err := readFile(s.readerFor(dir), dir)
	if err != nil {
		return s.checked(nil, err)
	}
	return s.checked(s.enter(f))
}

// CleanedAbs is kustomize's last call before it reads a folder's kustomization.
func (s fileSystem) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	kind, resolved := workspace.File, path
	if v := s.virtual.find(path); v == nil {
		var err error
		if kind, resolved, err = s.readerFor(path).Stat(path); err != nil {
			return "", "", err
		}
	} else if v.kustomization != nil {
		kind = workspace.Dir
	}
	switch kind {
	case workspace.Missing:
		return "", "", s.readerFor(path).ErrMissing(path)
	case workspace.Dir:
		s.entering = resolved
		return filesys.ConfirmedDir(resolved), "", nil
	default:
		return filesys.ConfirmedDir(filepath.Dir(resolved)), filepath.Base(resolved), nil
	}
}

// Exists is asked only of the places where plugins may lie, and no plugin that
// kustomize sees lies anywhere.
func (fileSystem) Exists(string) bool { return false }

// RemoveAll removes a clone, and nothing else.
func (s fileSystem) RemoveAll(path string) error {
	if !isCloneDir(path) {
		return fs.ErrPermission
	}
	return os.RemoveAll(path)
}

// clone is kustomize's temporary copy of a remote base.
type clone struct {
	dir    string
	reader *workspace.Reader
}

func isCloneDir(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "kustomize-") && filepath.Dir(path) == disk.Real(os.TempDir())
}

// readerFor confines a remote base to its clone, and all else to the target's root.
func (r *run) readerFor(path string) *workspace.Reader {
	for _, c := range r.clones {
		if disk.Within(c.dir, path) {
			return c.reader
		}
	}
	if len(r.stack) == 0 {
		return r.env.Files
	}
	current := r.stack[len(r.stack)-1]
	for dir := path; len(current.remotes) > 0 && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if isCloneDir(dir) && !disk.Within(dir, current.dir) {
			r.clones = append(r.clones, clone{dir: dir, reader: r.env.Files.Inside(dir, current.remotes[0])})
			current.remotes = current.remotes[1:]
			return r.clones[len(r.clones)-1].reader
		}
	}
	return current.reader
}

const virtualPrefix = ".gitops-build-"

// virtualFile is a file, or a folder with a kustomization, that only kustomize sees.
type virtualFile struct {
	// entry is what the user wrote in its place, and name what messages call it.
	entry, name   string
	content       func() ([]byte, error)
	kustomization *file
}

type virtualFiles struct{ byName map[string]*virtualFile }

// add returns the name under which kustomize finds the file, in any folder.
func (v *virtualFiles) add(file *virtualFile) string {
	if v.byName == nil {
		v.byName = map[string]*virtualFile{}
	}
	name := fmt.Sprintf("%s%d", virtualPrefix, len(v.byName))
	v.byName[name] = file
	return name
}

func (v *virtualFiles) addData(entry, name string, data []byte) string {
	return v.add(&virtualFile{entry: entry, name: name, content: func() ([]byte, error) { return data, nil }})
}

func (v *virtualFiles) find(path string) *virtualFile { return v.byName[filepath.Base(path)] }

var virtualPath = regexp.MustCompile(`([^\s'"\[]*)(` + regexp.QuoteMeta(virtualPrefix) + `\d+)`)

// asMessage replaces virtual paths in text by the names of what they stand for.
func (v *virtualFiles) asMessage(text string) string {
	return v.replace(text, func(_ string, file *virtualFile) string { return file.name })
}

// asWritten replaces virtual paths in text by the paths that kustomize would have seen.
func (v *virtualFiles) asWritten(text string) string {
	return v.replace(text, func(dir string, file *virtualFile) string {
		if isRemote(file.entry) {
			return file.entry
		}
		return path.Join(dir, file.entry)
	})
}

func (v *virtualFiles) replace(text string, with func(dir string, file *virtualFile) string) string {
	return virtualPath.ReplaceAllStringFunc(text, func(found string) string {
		match := virtualPath.FindStringSubmatch(found)
		if file := v.byName[match[2]]; file != nil {
			return with(match[1], file)
		}
		return found
	})
}
