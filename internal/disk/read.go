package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"gitops-build/internal/manifest"
)

var errTooLarge = errors.New("it is larger than the limit of 256 MiB")

// ReadFile reads a whole file, up to manifest.MaxSize, with no confinement.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return readUnwritten(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.Size() > manifest.MaxSize:
		return nil, errTooLarge
	case !info.Mode().IsRegular():
		return ReadAll(file)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// ReadAll reads a stream, up to manifest.MaxSize.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, manifest.MaxSize+1))
	if len(data) > manifest.MaxSize {
		return nil, errTooLarge
	}
	return data, err
}

// IsTooLarge reports whether err is a refusal of input past manifest.MaxSize.
func IsTooLarge(err error) bool { return errors.Is(err, errTooLarge) }

// IsMissing reports whether path leads to nothing.
func IsMissing(path string) bool {
	_, err := Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// HasYAMLName reports whether a path ends as the name of a YAML file does.
func HasYAMLName(path string) bool {
	return strings.HasSuffix(path, ".yaml") || strings.HasSuffix(path, ".yml")
}
