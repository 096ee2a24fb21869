version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gochecksumtype, misspell, nilerr, revive, unconvert, unparam]
  settings:
    depguard:
      # Front ends speak spec to the engine. docs/layers_test.go checks the other layers.
      rules:
        cli:
          files: ["**/internal/cli/**", "**/internal/verb/**", "**/internal/tessellate/pipeline/**"]
          deny:
            - pkg: github.com/tenon/tenon/internal/bind
            - pkg: github.com/tenon/tenon/internal/logical
            - pkg: github.com/tenon/tenon/internal/physical
            - pkg: github.com/tenon/tenon/internal/exec
            - pkg: github.com/tenon/tenon/internal/format
            - pkg: github.com/tenon/tenon/internal/kernel
  exclusions:
    rules:
      # avo programs are written as assembly, with its instructions imported bare.
      - path: asmgen/
        text: "dot.imports"
      # These implement Node, which unparam cannot see.
      - path: logical/format.go
        text: "describe - result"
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
