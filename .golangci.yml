version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocognit
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    gocognit:
      min-complexity: 30
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
