package validate

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/cache"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// Schemas keeps the CRDs of a run, so that each is read once for all its targets, and the verdicts on its units.
// The zero value is ready to use.
type Schemas struct {
	definitions memo.Map[[sha256.Size]byte, *definition]
	verdicts    cache.Table[verdicts, *verdicts]
}

// NewSchemas returns Schemas that keep the verdicts in store between runs. That may be nil.
func NewSchemas(store *cache.Cache) *Schemas {
	return &Schemas{verdicts: cache.Table[verdicts, *verdicts]{Store: store}}
}

// definition is a CRD. A version's schema is compiled when an object first needs it.
type definition struct {
	digest       [sha256.Size]byte
	head, fields func() manifest.Map
	compiled     memo.Map[string, *compiledSchema]
}

func (s *Schemas) definitionOf(crd manifest.Object) *definition {
	digest := sha256.Sum256(crd.YAML)
	d, _ := s.definitions.Do(digest, func() (*definition, error) {
		return &definition{
			digest: digest, fields: sync.OnceValue(crd.Fields),
			head: sync.OnceValue(func() manifest.Map { return headOf(crd) }),
		}, nil
	})
	return d
}

// definitionsIn returns each distinct CRD of a kind. A CRD's name ends with its group, so few need to be read.
func (s *Schemas) definitionsIn(crds manifest.Set, kind manifest.ID) []*definition {
	var found []*definition
	for _, crd := range crds {
		_, group, _ := strings.Cut(crd.ID.Name, ".")
		if !crd.ID.IsCRD() || group != kind.Group || kindDefinedBy(crd) != kind {
			continue
		}
		if d := s.definitionOf(crd); !slices.Contains(found, d) {
			found = append(found, d)
		}
	}
	return found
}

func kindDefinedBy(crd manifest.Object) manifest.ID { return manifest.KindDefinedBy(crd.Head().Fields) }

func versionIn(crd manifest.Map, name string) manifest.Map {
	for _, version := range manifest.GetMaps(crd, "spec", "versions") {
		if version["name"] == name && version["served"] == true {
			return version
		}
	}
	return nil
}

func (d *definition) servedVersions() []string {
	var names []string
	for _, version := range manifest.GetMaps(d.head(), "spec", "versions") {
		if version["served"] == true {
			names = append(names, manifest.GetString(version, "name"))
		}
	}
	return names
}

func (d *definition) schema(version string) (*compiledSchema, error) {
	return d.compiled.Do(version, func() (*compiledSchema, error) {
		return compile(manifest.GetMap(versionIn(d.fields(), version), "schema", manifest.SchemaKey))
	})
}
