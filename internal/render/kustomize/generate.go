package kustomize

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/iampolicygenerator"
	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/kv"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

var library = provider.NewDefaultDepProvider()

func (e *evaluator) runGenerator(ctx context.Context, objects *set, in scope, s step) error {
	generated, err := e.generate(ctx, in, s)
	if err != nil {
		return err
	}
	for _, o := range generated {
		if s.origin != nil && o.annotation(originAnnotation) == "" {
			if err := o.SetOrigin(s.origin); err != nil {
				return errAbout(s.At, o, err)
			}
		}
		if err := e.absorb(objects, o, s); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluator) generate(ctx context.Context, in scope, s step) ([]*object, error) {
	switch action := s.Action.(type) {
	case kustomization.Data:
		o, err := e.generateData(action, s.At)
		return []*object{o}, err
	case kustomization.Chart:
		return e.renderChart(ctx, in, action)
	case kustomization.IAMPolicy:
		nodes, err := iampolicygenerator.Filter{IAMPolicyGenerator: action.Args}.Filter(nil)
		if err != nil {
			return nil, s.At.Errorf("%s", tidy(err)).WithFix("correct the IAMPolicyGenerator")
		}
		var generated []*object
		for _, node := range nodes {
			generated = append(generated, newObject(manifest.Tree{Root: node.YNode(), Origin: s.At.File, Line: s.At.Line}))
		}
		return generated, nil
	case kustomization.Ksops:
		return e.generateByKsops(action)
	case kustomization.Program:
		_, generated, err := e.runProgram(ctx, s, action, nil)
		if err != nil {
			return nil, err
		}
		return generated, takeGeneratorOptions(generated, s.At)
	}
	return nil, fmt.Errorf("%s: %s is not a generator", s.At, s.Kind)
}

// dataFiles gives kustomize's parser of literals, files and envs the files that are already loaded.
type dataFiles struct {
	ifc.Loader
	contents map[string][]byte
}

func (d dataFiles) Load(reference string) ([]byte, error) { return d.contents[reference], nil }

func (e *evaluator) generateData(data kustomization.Data, at kustomization.Position) (*object, error) {
	files := dataFiles{contents: map[string][]byte{}}
	for _, reference := range slices.Sorted(maps.Keys(data.Files)) {
		file := data.Files[reference]
		files.contents[reference] = file.Data
		if !e.DecryptsSecretFiles || data.Kind != "Secret" || slices.Contains(data.Args.EnvSources, reference) || data.Args.Options != nil && data.Args.Options.DisableNameSuffixHash {
			continue
		}
		var err error
		if files.contents[reference], err = e.secretFile(file, at); err != nil {
			return nil, err
		}
	}
	// Flux decrypts an encrypted file in a Secret, but not an env file that is already split into keys.
	args := data.Args
	args.EnvSources = slices.Clone(args.EnvSources)
	for i, reference := range args.EnvSources {
		lines, err := e.Secrets.Env(data.Files[reference])
		if err == nil {
			err = checkLineLengths(data.Files[reference].Name, lines)
		}
		if err != nil {
			return nil, fault.Errorf("%w", err).At(at.File, at.Line)
		}
		e.noteLiteralEnv(data.Files[reference], lines)
		// The same file may also be listed under files, where it stays as it is.
		args.EnvSources[i] = "envs[" + strconv.Itoa(i) + "]"
		files.contents[args.EnvSources[i]] = lines
	}
	pairs := kv.NewLoader(files, library.GetFieldValidator())
	var generated *resource.Resource
	var err error
	if data.Kind == "Secret" {
		generated, err = library.GetResourceFactory().MakeSecret(pairs, &args)
	} else {
		generated, err = library.GetResourceFactory().MakeConfigMap(pairs, &types.ConfigMapArgs{GeneratorArgs: args.GeneratorArgs})
	}
	if err != nil {
		return nil, at.Errorf("the generated %s/%s: %s", data.Kind, args.Name, strings.TrimPrefix(tidy(err), "configmap "+args.Name+" ")).
			WithFix("give each key once, and keep env files in UTF-8")
	}
	tree := manifest.Tree{Root: generated.YNode(), Origin: at.File, Line: at.Line}
	e.redact(tree)
	return newObject(tree), nil
}

// checkLineLengths refuses a line at which kustomize's parser would stop without an error.
func checkLineLengths(name string, lines []byte) error {
	number := 0
	for line := range bytes.Lines(lines) {
		if number++; len(line) >= bufio.MaxScanTokenSize {
			return kustomization.Position{File: name, Line: number}.Errorf("the line is longer than the limit of 64 KiB, and kustomize would lose it and all after it").
				WithFix("put the value in a file of its own, and list that under files")
		}
	}
	return nil
}

func (e *evaluator) generateByKsops(config kustomization.Ksops) ([]*object, error) {
	drafts, findings, err := e.Secrets.Ksops(config)
	if err != nil {
		return nil, err
	}
	e.report(findings...)
	generated := make([]*object, len(drafts))
	for i, draft := range drafts {
		generated[i] = e.admit(draft.Tree(nil))
	}
	return generated, takeGeneratorOptions(generated, config.At)
}

// The annotations by which a plugin gives its objects the options of a builtin generator.
const (
	needsHashAnnotation = "kustomize.config.k8s.io/needs-hash"
	behaviorAnnotation  = "kustomize.config.k8s.io/behavior"
)

func takeGeneratorOptions(generated []*object, at kustomization.Position) error {
	for _, o := range generated {
		annotations := o.GetAnnotations()
		behavior := types.NewGenerationBehavior(annotations[behaviorAnnotation])
		text, isSet := annotations[needsHashAnnotation]
		needsHash, err := strconv.ParseBool(text)
		if isSet && err != nil {
			return at.Errorf("%s has the annotation %s: %q", o, needsHashAnnotation, text).WithFix(`set it to "true" or "false"`)
		}
		delete(annotations, needsHashAnnotation)
		delete(annotations, behaviorAnnotation)
		if err := o.SetAnnotations(annotations); err != nil {
			return errAbout(at, o, err)
		}
		if needsHash {
			o.EnableHashSuffix()
		}
		o.SetBehavior(behavior)
	}
	return nil
}

// secretFile returns the plaintext of a file for a generated Secret. Without a key, only the Secret's name differs from Flux's.
func (e *evaluator) secretFile(file workspace.Content, at kustomization.Position) ([]byte, error) {
	plaintext, err := e.Secrets.File(file)
	if !errors.Is(err, secret.ErrNoDataKey) {
		return plaintext, err
	}
	e.report(at.Findingf(finding.NotPortable,
		"the generated Secret would get another name than it has now, since that is a hash of its plaintext: %v", err).
		WithFix("provide the key, or set disableNameSuffixHash"))
	return file.Data, nil
}
