version: "2"

run:
  timeout: 30m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - misspell
    - nolintlint
    - unconvert
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # These structs have the fields of a C header, used or not.
      - path: gpu/internal/webgpu/api\.go
        linters: [unused]
        text: "^field "
    presets:
      # Closing what was only read, removing a temporary file and printing.
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
