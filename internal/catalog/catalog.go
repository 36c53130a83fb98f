// Package catalog finds the JSON Schemas of custom resources in directories and on servers, by kubeconform's templates.
package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"gitops-build/internal/cache"
	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/memo"
	"gitops-build/internal/workspace"
)

// Catalog is the schema locations of a target. It is safe for concurrent use.
type Catalog struct {
	Locations   []string
	KubeVersion string
	Files       *workspace.Reader
	// Store keeps downloaded schemas between runs. It may be nil.
	Store *cache.Cache

	schemas  memo.Map[string, *Schema]
	mu       sync.Mutex
	failures map[string]error
}

// Schema returns the schema of a kind from the first location that has one, or nil. If a location cannot be asked,
// the result is nil too, and Failures says why. c may be nil.
func (c *Catalog) Schema(ctx context.Context, apiVersion, kind string) *Schema {
	if c == nil {
		return nil
	}
	for _, location := range c.Locations {
		schema, err := c.schemaIn(ctx, location, apiVersion, kind)
		if err != nil {
			c.noteFailure(err)
			return nil
		}
		if schema != nil {
			return schema
		}
	}
	return nil
}

func (c *Catalog) noteFailure(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failures == nil {
		c.failures = map[string]error{}
	}
	c.failures[err.Error()] = err
}

// Failures returns the reasons for which schemas could not be had so far. c may be nil.
func (c *Catalog) Failures() []error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var failures []error
	for _, text := range slices.Sorted(maps.Keys(c.failures)) {
		failures = append(failures, c.failures[text])
	}
	return failures
}

func (c *Catalog) schemaIn(ctx context.Context, location, apiVersion, kind string) (*Schema, error) {
	address, err := Address(location, apiVersion, kind, c.KubeVersion)
	if err != nil || address == "" {
		return nil, err
	}
	return c.schemas.Do(address, func() (*Schema, error) {
		name := httpclient.Redact(address)
		read := c.download
		if !httpclient.IsURL(address) {
			name = c.Files.Name(address)
			read = func(_ context.Context, path string) ([]byte, error) { return c.read(location, path) }
		}
		data, err := read(ctx, address)
		if err != nil || data == nil {
			return nil, err
		}
		return compile(name, data)
	})
}

// read returns nil if the directory of a location lacks the file. It fails if that directory is missing itself.
func (c *Catalog) read(location, path string) ([]byte, error) {
	data, err := c.Files.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	dir := Directory(location)
	kind, _, err := c.Files.Stat(dir)
	if err == nil && kind == workspace.Missing {
		err = c.Files.ErrMissing(dir)
	}
	return nil, err
}

// answer is what a server has said of one address.
type answer struct {
	Time time.Time
	// Schema is nil if the server has none.
	Schema []byte
}

// freshFor is how long an answer is used before the server is asked again.
const freshFor = 24 * time.Hour

// download returns nil if the server has no such schema.
func (c *Catalog) download(ctx context.Context, address string) ([]byte, error) {
	key := "schema " + address
	now := host.From(ctx).Now()
	var stored answer
	data, isStored := c.Store.Get(key)
	isStored = isStored && json.Unmarshal(data, &stored) == nil
	if isStored && (now.Sub(stored.Time) < freshFor || c.Files.IsOffline()) {
		return stored.Schema, nil
	}
	schema, err := c.Files.Download(ctx, address)
	if err != nil && !errors.Is(err, fault.ErrNotFound) {
		return nil, err
	}
	// A proxy may answer with a page of its own, which must not outlive this run.
	if schema == nil || json.Valid(schema) {
		data, _ = json.Marshal(answer{now, schema}) // It holds only a time and bytes.
		c.Store.Put(key, data)
	}
	return schema, nil
}
