package git

import (
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

func isAttributes(e entry) bool { return path.Base(e.name) == ".gitattributes" }

// scratchIndex is an index of our own, whose work tree is the directory of an Export.
type scratchIndex struct {
	repo      Repo
	dir, file string
}

// newIndex returns an index that has some entries. The caller removes its file.
func (r Repo) newIndex(ctx context.Context, to Export, entries []entry) (scratchIndex, error) {
	x := scratchIndex{repo: r, dir: to.Dir, file: to.Dir + ".index"}
	x.repo.env = []string{"GIT_INDEX_FILE=" + x.file, "GIT_LFS_SKIP_SMUDGE=1"}
	x.repo.config = []string{
		"core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "core.fsmonitor=false",
		"core.hooksPath=" + os.DevNull,
	}
	if err := os.MkdirAll(to.Dir, 0o700); err != nil || len(entries) == 0 {
		return x, err
	}
	var list strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&list, "%s %s\t%s\x00", e.mode, e.object, e.name)
	}
	_, err := x.run(ctx, list.String(), "update-index", "-z", "--index-info")
	return x, err
}

func (x scratchIndex) run(ctx context.Context, stdin string, args ...string) (string, error) {
	x.repo.stdin = stdin
	return x.repo.run(ctx, append([]string{"--work-tree=" + x.dir}, args...)...)
}

var keepsLineEndings = regexp.MustCompile(`autocrlf (false|no|off|0|input)`)

// converted returns a test of whether a checkout of an entry may differ from its blob. The commit's own attributes
// count, and not those of the work tree.
func (r Repo) converted(ctx context.Context, to Export, entries []entry) (func(entry) bool, error) {
	x, err := r.newIndex(ctx, to, attributesAmong(entries))
	defer os.Remove(x.file)
	if err != nil {
		return nil, err
	}
	var names strings.Builder
	for _, e := range entries {
		names.WriteString(e.name + "\x00")
	}
	listing, err := x.run(ctx, names.String(), "check-attr", "--cached", "--all", "--stdin", "-z")
	settings := strings.ToLower(r.ask(ctx, "config", "--get-regexp", `^core\.(autocrlf|eol)$`))
	// Text gets the line endings that these settings, or else the system, ask for.
	mayAddCR := strings.Count(settings, "autocrlf") > len(keepsLineEndings.FindAllString(settings, -1))
	mayAddCRToText := strings.Contains(settings, "eol crlf") || runtime.GOOS == "windows"
	isConverted := map[string]bool{}
	for fields := range slices.Chunk(strings.Split(listing, "\x00"), 3) {
		if len(fields) == 3 && converts(fields[1], fields[2], mayAddCRToText) {
			isConverted[fields[0]] = true
		}
	}
	return func(e entry) bool { return mayAddCR || isConverted[e.name] }, err
}

// converts reports whether an attribute may change a file on checkout.
func converts(attribute, value string, mayAddCRToText bool) bool {
	switch attribute {
	case "filter", "ident", "working-tree-encoding":
		return value != "unset"
	case "eol":
		return value != "lf"
	case "text", "crlf":
		return mayAddCRToText
	}
	return false
}

// withAttributes adds the files of attributes to the entries that Git is to write, since it converts by them.
func withAttributes(written, others []entry) []entry {
	if len(written) == 0 {
		return nil
	}
	return slices.Concat(written, attributesAmong(others))
}

// write checks entries out.
func (r Repo) write(ctx context.Context, to Export, entries []entry) error {
	x, err := r.newIndex(ctx, to, entries)
	defer os.Remove(x.file)
	if err != nil || len(entries) == 0 {
		return err
	}
	// Unlike checkout-index, read-tree fetches all that a partial clone lacks at once.
	tree, err := x.run(ctx, "", "write-tree", "--missing-ok")
	if err != nil {
		return err
	}
	_, err = x.run(ctx, "", "read-tree", "--no-recurse-submodules", "--reset", "-u", tree)
	return err
}

func attributesAmong(entries []entry) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !isAttributes(e) })
}
