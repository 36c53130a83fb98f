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

func readScript(path string) (text string, isScript bool) {
	data, err := disk.ReadFile(path)
	isScript = bytes.HasPrefix(data, []byte("#!")) || slices.Contains(scriptExtensions, filepath.Ext(path))
	return string(data), isScript && err == nil
}
