version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [centres]
  exclusions:
    rules:
      # avo is a small language of its own, written to be imported with a dot.
      - path: (^|/)internal/simd/gen/
        text: dot.imports
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mercer-go/mercer]
