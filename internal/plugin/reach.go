package plugin

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/disk"
)

// Reach is what can be told, without running a program, of the files that it uses.
type Reach struct {
	// Text joins the program's name, arguments and config, and its scripts.
	Text string
	// Files lists the files that Text names, and Scripts those of them that are a part of it.
	Files, Scripts []string
	// Dirs lists the directories that it names, as in ../secrets/*, except those that hold the program's own.
	Dirs []string
}

// maxScriptSize tells a script from a program that carries an archive.
const maxScriptSize = 1 << 20

var pathLike = regexp.MustCompile(`[\w@+~./-]*[./][\w@+~./-]*`)

var scriptExtensions = []string{".sh", ".bash", ".py", ".js", ".rb", ".pl"}

// Reach follows the paths in a command and in its config from one script to the next. Dir must be set.
func (c Command) Reach(config []byte) Reach {
	program := c.Path
	if found, err := exec.LookPath(c.Path); err == nil && filepath.Base(c.Path) == c.Path {
		program = found
	}
	texts := []string{strings.Join(slices.Concat([]string{program, string(config)}, c.Args, c.Env), " ")}
	var reach Reach
	for i := 0; i < len(texts); i++ {
		for _, path := range filesNamedIn(texts[i], c.Dir) {
			if slices.Contains(reach.Files, path) {
				continue
			}
			reach.Files = append(reach.Files, path)
			if script, isScript := readScript(path); isScript {
				reach.Scripts = append(reach.Scripts, path)
				texts = append(texts, script)
			}
		}
	}
	reach.Text = strings.Join(texts, "\n")
	reach.Dirs = dirsNamedIn(reach.Text, c.Dir)
	return reach
}

// filesNamedIn also tries an absolute path from dir, since it may follow a variable, as in $ROOT/secrets.yaml.
func filesNamedIn(text, dir string) []string {
	var files []string
	for _, word := range pathLike.FindAllString(text, -1) {
		paths := []string{filepath.Join(dir, word)}
		if filepath.IsAbs(word) {
			paths = append(paths, filepath.Clean(word))
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxScriptSize {
				files = append(files, path)
			}
		}
	}
	return files
}

func dirsNamedIn(text, dir string) []string {
	var dirs []string
	for _, word := range pathLike.FindAllString(text, -1) {
		path := filepath.Join(dir, word)
		if info, err := os.Stat(path); err == nil && info.IsDir() && !disk.Within(disk.Real(path), dir) {
			dirs = append(dirs, disk.Real(path))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// sopsName matches the names of SOPS and of the plugins for it, and not "sysops".
var sopsName = regexp.MustCompile(`(?i:(^|[^a-z])k?sops)|Sops`)

// NamesSOPS reports whether the program mentions SOPS.
func (r Reach) NamesSOPS() bool { return sopsName.MatchString(r.Text) }

// Names reports whether the program names a file, or a directory that holds it.
func (r Reach) Names(path string) bool {
	isAbove := func(dir string) bool { return disk.Within(dir, path) }
	return strings.Contains(r.Text, filepath.Base(path)) || slices.ContainsFunc(r.Dirs, isAbove)
}

func readScript(path string) (text string, isScript bool) {
	data, err := disk.ReadFile(path)
	isScript = bytes.HasPrefix(data, []byte("#!")) || slices.Contains(scriptExtensions, filepath.Ext(path))
	return string(data), isScript && err == nil
}
