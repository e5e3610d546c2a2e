version: "2"
linters:
  default: standard
  enable: [errorlint, gocognit, gocritic, lll, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    gocognit:
      min-complexity: 30
    lll:
      line-length: 120
      tab-width: 1
    misspell:
      ignore-rules: [centres]
  exclusions:
    rules:
      # avo is a small language of its own, written to be imported with a dot.
      - path: (^|/)internal/compute/simd/gen/
        text: dot.imports
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mercer-go/mercer]
