# The rules for code that is new or rewritten since b8d2086. Older code is not reformatted for their sake.
# .golangci.yml has the rules for all code.
version: "2"
run:
  build-tags: [conformance]
linters:
  default: none
  enable: [gocognit, gocritic, lll]
  settings:
    gocognit:
      min-complexity: 20
    gocritic:
      disable-all: true
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          rules: ${base-path}/tools/lint/rules.go
          failOn: all
    lll:
      line-length: 120
      tab-width: 4
issues:
  new-from-rev: b8d2086
  max-issues-per-linter: 0
  max-same-issues: 0
  uniq-by-line: false
