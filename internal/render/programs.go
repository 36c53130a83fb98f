package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/host"
	"gitops-build/internal/manifest"
	"gitops-build/internal/plugin"
	"gitops-build/internal/secret"
)

// startPlugin notes that the output depends on a program, which may do anything.
func (p *pass) startPlugin() error {
	p.ranPlugin = true
	return p.files.PrepareForProgram()
}

// RunPlugin runs one of a kustomization's plugins.
func (p *pass) RunPlugin(ctx context.Context, call plugin.Call) (string, []byte, error) {
	if err := p.startPlugin(); err != nil {
		return "", nil, err
	}
	command, output, runErr := p.plugins.RunPlugin(ctx, call)
	altered, err := p.followProgram(ctx, finishedProgram{
		command: command, config: slices.Concat(call.Config, call.ArgsFile),
		input: call.Input, output: output, err: runErr,
	})
	if altered != nil {
		output = printDocuments(altered)
	}
	return command.Name, output, cmp.Or(runErr, err)
}

// filter runs an exec post-renderer.
func (p *pass) filter(ctx context.Context, exec config.Exec, drafts []manifest.Draft) ([]manifest.Draft, error) {
	name := exec.Command
	if filepath.IsAbs(name) {
		name = p.files.Name(name)
	}
	if err := p.startPlugin(); err != nil {
		return nil, err
	}
	command := plugin.Command{Name: "post-renderer " + name, Path: exec.Command, Args: exec.Args, Dir: exec.Dir}
	filtered, runErr := p.plugins.Filter(ctx, command, drafts)
	altered, err := p.followProgram(ctx, finishedProgram{
		command: command, input: manifest.Finish(drafts).YAML(), output: manifest.Finish(filtered).YAML(), err: runErr,
	})
	for i, document := range altered[:min(len(altered), len(filtered))] {
		filtered[i].Fields, _ = document.(manifest.Map)
	}
	return filtered, cmp.Or(runErr, err)
}

// finishedProgram is a program that has ended, and the YAML streams that it has read and printed.
type finishedProgram struct {
	command               plugin.Command
	config, input, output []byte
	err                   error
}

// followProgram traces the secrets that a program was given, and those that it may have decrypted by itself.
// It returns the documents to use in place of the output, or nil.
func (p *pass) followProgram(ctx context.Context, run finishedProgram) ([]any, error) {
	if run.command.Path == "" || p.NoExec {
		return nil, nil
	}
	program, err := p.describeProgram(ctx, run)
	if err != nil || len(program.Files) == 0 && !program.NamesSOPS && !p.vault.Used() {
		return nil, err
	}
	input := valuesIn(run.input)
	output := valuesIn(run.output)
	p.vault.FollowProgram(program.Name, input, output)
	if run.err != nil {
		// The error quotes what the program has printed.
		output = []any{run.err.Error()}
	}
	return p.vault.FollowDecryption(program, input, output)
}

// describeProgram finds the encrypted files that a program could read: all that the target's root holds,
// and those elsewhere that it names.
func (p *pass) describeProgram(ctx context.Context, run finishedProgram) (secret.Program, error) {
	command := run.command
	command.Dir = disk.Real(cmp.Or(command.Dir, host.From(ctx).Dir))
	reach := command.Reach(run.config)
	paths := slices.Concat(reach.Files, p.renderer.Files.Search(p.Root, secret.CiphertextPrefix))
	if !disk.Within(p.Root, command.Dir) && run.config != nil {
		// The kustomization is in a remote base.
		paths = append(paths, p.renderer.Files.Search(command.Dir, secret.CiphertextPrefix)...)
	}
	for _, dir := range reach.Dirs {
		if !disk.Within(p.Root, dir) {
			paths = append(paths, p.renderer.Files.Search(dir, secret.CiphertextPrefix)...)
		}
	}
	slices.Sort(paths)
	program := secret.Program{Name: command.Name, NamesSOPS: reach.NamesSOPS(), HasInClear: func(text string) bool {
		return strings.Contains(reach.Text, text) || len(p.renderer.Files.Search(command.Dir, text)) > 0
	}}
	public := reach.Scripts
	for _, path := range slices.Compact(paths) {
		data, err := readEncrypted(path)
		if err != nil {
			return program, err
		}
		if data == nil {
			continue
		}
		isNear := disk.Within(command.Dir, path) || reach.Names(path)
		program.Files = append(program.Files, secret.ProgramFile{Name: p.files.Name(path), Data: data, IsNear: isNear})
		if isNear {
			public = append(public, path)
		}
	}
	if len(program.Files) > 0 {
		p.notePublic(public)
	}
	return program, nil
}

// notePublic makes some files count among the inputs, so that the words that they show are not taken for secrets.
func (p *pass) notePublic(paths []string) {
	for _, path := range paths {
		_, _ = p.files.ReadFile(path) // One outside the root is no input, and so makes nothing public.
	}
}

// readEncrypted returns nil for a file that is not encrypted, or that this user may not read.
func readEncrypted(path string) ([]byte, error) {
	data, err := disk.ReadFile(path)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) || err == nil && !secret.IsEncrypted(data) {
		return nil, nil
	}
	return data, err
}

// valuesIn returns the documents of a YAML stream, and the bare text of any that is broken.
func valuesIn(stream []byte) []any {
	var all []any
	for _, document := range manifest.Split("", stream) {
		values, err := document.Decode()
		if err != nil {
			values = []any{string(document.Text)}
		}
		all = append(all, values...)
	}
	return all
}

func printDocuments(documents []any) []byte {
	var printed [][]byte
	for _, document := range documents {
		if fields, isObject := document.(manifest.Map); isObject {
			printed = append(printed, manifest.Print(fields))
		}
	}
	return bytes.Join(printed, []byte("---\n"))
}
