package flux

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// sourceFolder is the content of a Flux source, as kustomize-controller would unpack it.
type sourceFolder struct {
	// absence says why the content is not available, or is empty.
	absence string
	files   *workspace.Reader
	dir     string
	// key is equal for sources with the same content.
	key         string
	ignore      *workspace.SourceIgnore
	hasIncludes bool
	// sparse holds the only directories that a sparse checkout has, or is empty.
	sparse []string
}

// join returns the directory of a spec.path, which cannot leave the source.
func (s sourceFolder) join(path string) string {
	return filepath.Join(s.dir, filepath.Clean(string(filepath.Separator)+filepath.FromSlash(path)))
}

// has reports whether the source's artifact has a directory. It lacks one whose files are all ignored.
func (s sourceFolder) has(dir string) (bool, error) {
	if len(s.sparse) > 0 && !slices.ContainsFunc(s.sparse, func(kept string) bool { return disk.Within(kept, dir) || disk.Within(dir, kept) }) {
		return false, nil
	}
	if kind, _, err := s.files.Stat(dir); err != nil || kind != workspace.Dir || s.ignore == nil {
		return kind == workspace.Dir, err
	}
	if isListed, err := s.ignore.Lists(dir, true); err != nil || !isListed {
		return true, err
	}
	files, err := s.filesIn(dir)
	return len(files) > 0, err
}

// filesIn returns the files in a directory, and beneath it.
func (s sourceFolder) filesIn(dir string) ([]string, error) {
	names, err := s.files.List(dir)
	var files []string
	for _, name := range names {
		kind, path, statErr := s.files.Stat(filepath.Join(dir, name))
		var more []string
		switch kind {
		case workspace.File:
			more = []string{path}
		case workspace.Dir:
			more, statErr = s.filesIn(path)
		}
		files, err = append(files, more...), cmp.Or(err, statErr)
	}
	return files, err
}

func (r *round) isBootstrap(id manifest.ID) bool {
	return id.Namespace == r.Namespace && id.Name == bootstrapName && (id.Kind == sourcev1.GitRepositoryKind || id.Kind == sourcev1.OCIRepositoryKind)
}

// localSource returns the directory that the user has named for one of some sources, or "".
func (f *Follower) localSource(ids ...manifest.ID) string {
	for _, id := range ids {
		if dir := f.LocalSources[id.String()]; dir != "" {
			return disk.Real(dir)
		}
	}
	return ""
}

// source returns the content of a source, if that is in the work tree or a directory that the user has named.
func (r *round) source(id manifest.ID) (sourceFolder, error) {
	dir, object := r.localSource(id), r.lookUp(id)
	var spec manifest.Map
	if object != nil {
		spec = manifest.GetMap(object.Fields, "spec")
	}
	switch {
	case dir != "":
		if kind, _, err := r.Files.Stat(dir); err != nil || kind != workspace.Dir {
			return sourceFolder{}, cmp.Or[error](err, fault.Errorf("%s, which --local-sources gives for %s, is not a directory", r.Files.Name(dir), nameOf(id)).WithFix("correct the path"))
		}
	case r.isBootstrap(id):
		dir = r.start.top
	case object == nil:
		return sourceFolder{absence: fmt.Sprintf("its source %s is not defined in this repository", nameOf(id))}, nil
	case object.ID().Kind == artifactGeneratorKind:
		return r.generatedSource(id, object.Draft)
	default:
		if reason := r.whyForeign(id, spec); reason != "" {
			return sourceFolder{absence: fmt.Sprintf("its source %s %s", nameOf(id), reason)}, nil
		}
		dir = r.WorkTree
	}
	folder := r.folderAt(dir, manifest.GetString(spec, "ignore"))
	folder.hasIncludes = len(manifest.GetList(spec, "include")) > 0
	for _, path := range manifest.GetList(spec, "sparseCheckout") {
		folder.sparse = append(folder.sparse, folder.join(fmt.Sprint(path)))
	}
	return folder, nil
}

// hasOtherBootstrap reports whether the cluster defines its bootstrap source as the other one of the two kinds.
func (r *round) hasOtherBootstrap(id manifest.ID) bool {
	other := map[string]string{sourcev1.GitRepositoryKind: sourcev1.OCIRepositoryKind, sourcev1.OCIRepositoryKind: sourcev1.GitRepositoryKind}[id.Kind]
	return r.lookUp(id) == nil && r.lookUp(sourceID(other, id.Namespace, id.Name)) != nil
}

// whyForeign says why a source is not the work tree, or returns "". The work tree stands for the branch that Flux is bootstrapped on.
func (r *round) whyForeign(id manifest.ID, spec manifest.Map) string {
	addresses, branches := r.Remotes(), []string{"", "main", "master"}
	if bootstrap := r.lookUp(sourceID(sourcev1.GitRepositoryKind, r.Namespace, bootstrapName)); bootstrap != nil {
		addresses = append(slices.Clip(addresses), manifest.GetString(bootstrap.Fields, "spec", "url"))
		if branch := branchOf(manifest.GetMap(bootstrap.Fields, "spec", "ref")); branch != "" {
			branches = []string{"", branch}
		}
	}
	url, ref := manifest.GetString(spec, "url"), manifest.GetMap(spec, "ref")
	switch {
	case id.Kind != sourcev1.GitRepositoryKind || !slices.ContainsFunc(addresses, func(address string) bool { return git.SameRepository(address, url) }):
		return "is not this repository"
	case ref["commit"] != nil || ref["tag"] != nil || ref["semver"] != nil:
		return "is pinned to a tag or commit of this repository"
	case !slices.Contains(branches, branchOf(ref)):
		return "follows " + branchOf(ref) + ", which is not the branch that Flux is bootstrapped on"
	}
	return ""
}

func branchOf(ref manifest.Map) string {
	return cmp.Or(strings.TrimPrefix(manifest.GetString(ref, "name"), "refs/heads/"), manifest.GetString(ref, "branch"))
}

// folderAt returns a directory without the files that Flux would ignore. ignore is the source's spec.ignore.
func (f *Follower) folderAt(dir, ignore string) sourceFolder {
	key := dir + "\x00" + ignore
	folder, _ := f.folders.Do(key, func() (sourceFolder, error) {
		rules := workspace.NewSourceIgnore(f.Files, dir, ignore)
		return sourceFolder{files: f.Files.Filtered(rules.Hides), dir: dir, key: key, ignore: rules}, nil
	})
	return folder
}
