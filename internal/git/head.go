package git

import (
	"context"
	"errors"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitops-build/internal/disk"
)

// Head describes the commit that is checked out. A field is empty if Git does
// not have it.
type Head struct {
	Commit, Branch, Tag string
	// Remote is the address of origin, else of the first remote, without credentials.
	Remote string
	Time   time.Time
	Dirty  bool
}

// Head describes the work tree. Changes under the directories in except do not make it dirty.
func (r Repo) Head(ctx context.Context, except []string) (Head, error) {
	status, err := r.run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	if errors.Is(err, exec.ErrNotFound) {
		return Head{}, nil
	} else if err != nil {
		return Head{}, err
	}
	var head Head
	commit, seconds, _ := strings.Cut(r.ask(ctx, "log", "-1", "--no-show-signature", "--format=%H %ct"), " ")
	if unix, err := strconv.ParseInt(seconds, 10, 64); err == nil {
		head.Commit, head.Time = commit, time.Unix(unix, 0)
	}
	head.Branch = strings.TrimPrefix(r.ask(ctx, "symbolic-ref", "--quiet", "HEAD"), "refs/heads/")
	head.Tag, _, _ = strings.Cut(r.ask(ctx, "tag", "--points-at", "HEAD", "--sort=-version:refname"), "\n")
	if remotes := r.Remotes(ctx); len(remotes) > 0 {
		head.Remote = remotes[0]
	}
	head.Dirty = slices.ContainsFunc(splitNul(status), func(entry string) bool {
		path := filepath.Join(r.Top, entry[min(3, len(entry)):])
		return !slices.ContainsFunc(except, func(dir string) bool { return disk.Within(dir, path) })
	})
	return head, nil
}

// Remotes returns the addresses of the remotes, origin first, without credentials.
func (r Repo) Remotes(ctx context.Context) []string {
	var addresses []string
	for _, entry := range splitNul(r.ask(ctx, "config", "-z", "--get-regexp", `^remote\..*\.url$`)) {
		key, address, _ := strings.Cut(entry, "\n")
		if key == "remote.origin.url" {
			addresses = slices.Insert(addresses, 0, WithoutLogin(address))
		} else {
			addresses = append(addresses, WithoutLogin(address))
		}
	}
	return addresses
}

var (
	urlLogin = regexp.MustCompile(`^([^/]*://).*@`)
	scpLike  = regexp.MustCompile(`^(?:[^/]*@)?([^/:@]{2,}):/?([^/].*)$`)
)

// WithoutLogin returns a repository's address with no user, password or query.
func WithoutLogin(address string) string {
	if match := scpLike.FindStringSubmatch(address); match != nil && !strings.Contains(address, "://") {
		return "ssh://" + match[1] + "/" + match[2]
	}
	if !strings.HasPrefix(address, "file://") {
		address = urlLogin.ReplaceAllString(address, "$1")
	}
	address, _, _ = strings.Cut(address, "?")
	return address
}

// SameRepository reports whether two addresses differ only in how they are reached.
func SameRepository(a, b string) bool { return identity(a) == identity(b) }

func identity(address string) string {
	if parsed, err := url.Parse(WithoutLogin(address)); err == nil {
		address = parsed.Hostname() + parsed.Path
	}
	return strings.ToLower(strings.TrimSuffix(strings.TrimRight(address, "/"), ".git"))
}
