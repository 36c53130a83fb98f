// Command dist builds the release archives. The same source and Go version give the same bytes.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const program = "gitops-build"

func main() {
	log.SetFlags(0)
	version := flag.String("version", "dev", "the release's version")
	dir := flag.String("o", "dist", "the directory to write")
	flag.Parse()
	if err := run(*dir, strings.TrimPrefix(*version, "v"), flag.Args()); err != nil {
		log.Fatal("dist: ", err)
	}
}

func run(dir, version string, platforms []string) error {
	files, err := commonFiles()
	if err != nil {
		return err
	}
	// An archive of another version must not be published with this one.
	old, _ := filepath.Glob(filepath.Join(dir, program+"_*.tar.gz")) // The pattern is valid.
	for _, path := range old {
		err = errors.Join(err, os.Remove(path))
	}
	if err = errors.Join(err, os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		name := fmt.Sprintf("%s_%s_%s_%s.tar.gz", program, version, goos, goarch)
		log.Print(name)
		archive, err := build(maps.Clone(files), version, goos, goarch)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), archive, 0o666)
		}
		if err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(dir, "checksums.txt"), checksums, 0o666)
}

func commonFiles() (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for _, name := range []string{"LICENSE", "README.md", "gitops-build.schema.json", "helm-plugin/plugin.yaml"} {
		if files[name], err = os.ReadFile(name); err != nil {
			return nil, err
		}
	}
	for shell, extension := range map[string]string{"bash": "bash", "zsh": "zsh", "fish": "fish", "powershell": "ps1"} {
		if files["completions/"+program+"."+extension], err = goCommand(nil, "run", "./cmd/"+program, "completion", shell); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func goCommand(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	return cmd.Output()
}

func build(files map[string][]byte, version, goos, goarch string) ([]byte, error) {
	temp, err := os.MkdirTemp("", program+"-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	binary := program
	if goos == "windows" {
		binary += ".exe"
	}
	if _, err := goCommand([]string{"CGO_ENABLED=0", "GOFLAGS=", "GOOS=" + goos, "GOARCH=" + goarch, "GOAMD64=v1", "GOARM64=v8.0"},
		"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -X gitops-build/internal/version.release="+version,
		"-o", filepath.Join(temp, binary), "./cmd/"+program); err != nil {
		return nil, err
	}
	if files[binary], err = os.ReadFile(filepath.Join(temp, binary)); err != nil {
		return nil, err
	}
	return pack(files, binary)
}

func pack(files map[string][]byte, binary string) ([]byte, error) {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	archive := tar.NewWriter(zip)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name])), ModTime: time.Unix(0, 0)}
		if name == binary {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zip.Close())
	return out.Bytes(), err
}
