version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - errorlint
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The tests' harness closes every body when the test ends.
      - path: test/e2e/.*_test\.go
        linters: [bodyclose]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
