package kustomization

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitops-build/internal/disk"
	"gitops-build/internal/git"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// addressStart matches all of a Git address that comes before the repository's
// path: a URL's scheme and host, or the host of an scp-style address.
var addressStart = regexp.MustCompile(`^(?i)(?:git::)?(?:(file://)|(ssh://|https?://)?([a-z][a-z0-9-]*@)?(github\.com[:/])|((?:ssh|https?)://[^/]+/|[a-z][a-z0-9-]*@[^:/]+[:/]))`)

// isAddress reports whether an entry is a URL or a Git address.
func isAddress(reference string) bool {
	return addressStart.MatchString(reference) || httpclient.IsURL(reference)
}

// defaultCloneTimeout is kustomize's.
const defaultCloneTimeout = 27 * time.Second

// parseAddress splits a remote base's address into the repository and the directory in it.
func parseAddress(address string) (remote git.Remote, dir string, ok bool) {
	address, rawQuery, _ := strings.Cut(address, "?")
	match := addressStart.FindStringSubmatch(address)
	if match == nil {
		return remote, "", false
	}
	file, scheme, user, gitHub, otherHost := match[1], match[2], match[3], match[4], match[5]
	host := otherHost
	switch {
	case file != "":
		host = "file://"
	case gitHub != "" && (user != "" || strings.EqualFold(scheme, "ssh://")):
		host = user + "github.com:"
	case gitHub != "":
		host = "https://github.com/"
	}
	repository, dir := splitRepository(address[len(match[0]):], file != "")
	dir = path.Clean("./" + dir)

	query, _ := url.ParseQuery(rawQuery) // Kustomize too passes over what it cannot parse.
	remote = git.Remote{URL: host + repository, Ref: cmp.Or(query.Get("ref"), query.Get("version")), Submodules: true, Timeout: defaultCloneTimeout}
	if submodules, err := strconv.ParseBool(query.Get("submodules")); err == nil {
		remote.Submodules = submodules
	}
	for _, unit := range []string{"", "s"} {
		if timeout, err := time.ParseDuration(query.Get("timeout") + unit); err == nil && timeout > 0 {
			remote.Timeout = timeout
			break
		}
	}
	return remote, dir, repository != "" && filepath.IsLocal(dir)
}

// splitRepository finds where a repository's path ends: after the name that
// follows Azure's "_git/", at "//", after ".git", or else after owner/name.
func splitRepository(fullPath string, isLocal bool) (repository, dir string) {
	if project, rest, found := strings.Cut(fullPath, "_git/"); found {
		name, dir, _ := strings.Cut(rest, "/")
		return project + "_git/" + name, dir
	}
	if repository, dir, found := strings.Cut(fullPath, "//"); found {
		return repository, dir
	}
	if repository, dir, found := strings.Cut(fullPath, ".git"); found {
		return repository + ".git", dir
	}
	if isLocal {
		return fullPath, ""
	}
	owner, rest, found := strings.Cut(fullPath, "/")
	if !found {
		return "", ""
	}
	name, dir, _ := strings.Cut(rest, "/")
	return owner + "/" + name, dir
}

// remoteEntry follows kustomize: a URL is a file if it serves objects, and else a repository.
func (l *loader) remoteEntry(ctx context.Context, k *Kustomization, entry Entry) (Entry, error) {
	remote, dir, isRepository := parseAddress(entry.Reference)
	if httpclient.IsURL(entry.Reference) && (!isRepository || l.isFile(ctx, k, entry.Reference)) {
		content, err := k.read(ctx, entry.Reference, entry.At)
		entry.File = l.file(content)
		return entry, err
	}
	if !isRepository {
		return entry, entry.At.Errorf("%s is not the address of a directory in a repository", httpclient.Redact(entry.Reference)).
			WithFix("write it as https://host/owner/repository//directory?ref=tag")
	}
	files, _, err := k.Files.Clone(ctx, remote)
	if err != nil {
		return entry, entry.At.Errorf("cannot get %s: %w", httpclient.Redact(entry.Reference), err).WithFix("check the address, the ref and your Git credentials")
	}
	kind, dir, err := files.Stat(filepath.Join(files.Root(), dir))
	switch {
	case err != nil:
		return entry, entry.At.Errorf("%w", err)
	case kind != workspace.Dir:
		return entry, entry.At.Errorf("%s is not a directory", files.Name(dir)).WithFix("name a directory of the repository that has a kustomization")
	}
	entry.Base, err = l.base(ctx, files, dir, entry.At)
	return entry, err
}

// isFile decides for a URL that may also be the address of a repository.
func (l *loader) isFile(ctx context.Context, k *Kustomization, address string) bool {
	if k.Files.IsPinned(address) {
		return true
	}
	data, err := k.Files.Download(ctx, address)
	content := workspace.Content{Name: httpclient.Redact(address), Data: data}
	return isSurelyFile(address, err) || err == nil && hasObjects(l.file(content).Objects())
}

// isSurelyFile reports whether trying a URL as a repository would only hide why its download failed.
func isSurelyFile(address string, downloadErr error) bool {
	address, _, _ = strings.Cut(address, "?")
	networkErr, isNetwork := errors.AsType[net.Error](downloadErr)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(address)) || disk.IsTooLarge(downloadErr) || isNetwork && networkErr.Timeout()
}

func hasObjects(objects []manifest.Tree, err error) bool { return err == nil && len(objects) > 0 }
