version: "2"
run:
  build-tags: [conformance]
linters:
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Users' kustomizations still have the deprecated fields.
      - path: internal/render/kustomization/
        text: "SA1019: s\\."
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gitops-build]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
