package chart

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	yaml "go.yaml.in/yaml/v2"
	"helm.sh/helm/v3/pkg/helmpath"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

// repository is an entry that `helm repo add` wrote.
type repository struct {
	Name            string `yaml:"name"`
	URL             string `yaml:"url"`
	Username        string `yaml:"username"`
	Password        string `yaml:"password"`
	CAFile          string `yaml:"caFile"`
	CertFile        string `yaml:"certFile"`
	KeyFile         string `yaml:"keyFile"`
	SkipVerify      bool   `yaml:"insecure_skip_tls_verify"`
	PassCredentials bool   `yaml:"pass_credentials_all"`
}

// helmFile returns the path of one of Helm's own settings files.
func helmFile(ref Ref, variable, name string) string {
	switch {
	case os.Getenv(variable) != "":
		return os.Getenv(variable)
	case ref.ConfigHome != "":
		return filepath.Join(ref.ConfigHome, name)
	}
	return helmpath.ConfigPath(name)
}

// findRepository returns what Helm knows of the repository, by URL or by name.
func findRepository(ref Ref) (repository, error) {
	path := helmFile(ref, "HELM_REPOSITORY_CONFIG", "repositories.yaml")
	var file struct {
		Repositories []repository `yaml:"repositories"`
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || yaml.Unmarshal(data, &file) != nil {
		return repository{}, fault.Errorf("cannot read Helm's repositories in %s", path).WithFix("repair or delete the file")
	}
	name := strings.TrimPrefix(strings.TrimPrefix(ref.Repository, "@"), "alias:")
	for _, repo := range file.Repositories {
		if repo.Name == name || strings.TrimRight(repo.URL, "/") == ref.Repository {
			return repo, nil
		}
	}
	if !httpclient.IsURL(ref.Repository) {
		return repository{}, fault.Errorf("that is neither a URL nor a repository that Helm knows").
			WithFix("start it with https:// or oci://, or add it with helm repo add")
	}
	return repository{URL: ref.Repository}, nil
}
