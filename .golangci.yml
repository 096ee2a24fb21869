version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, revive, unconvert, unparam]
  settings:
    depguard:
      # Imports point down the layers of docs/architecture.md. Each rule lists all of Tenon that a layer may import.
      rules:
        column:
          files: ["**/internal/column/**", "**/internal/tessellate/java/**", "**/internal/simd/**", "**/internal/diag/**", "**/internal/spec/**", "**/internal/invariants/**"]
          list-mode: lax
          deny: [{pkg: github.com/tenon/tenon}]
          allow:
            - github.com/tenon/tenon/internal/column
            - github.com/tenon/tenon/internal/diag
            - github.com/tenon/tenon/internal/invariants
        resources:
          files: ["**/internal/memory/**", "**/internal/storage/**", "**/internal/cuda/**"]
          list-mode: lax
          deny: [{pkg: github.com/tenon/tenon}]
          allow:
            - github.com/tenon/tenon/internal/column
            - github.com/tenon/tenon/internal/cuda
            - github.com/tenon/tenon/internal/diag
            - github.com/tenon/tenon/internal/invariants
            - github.com/tenon/tenon/internal/spec
        kernel:
          files: ["**/internal/kernel/**", "**/internal/gpu/**", "**/internal/expr/**", "**/internal/tessellate/statement/**"]
          deny:
            - pkg: github.com/tenon/tenon/internal/storage
            - pkg: github.com/tenon/tenon/internal/format
        below-exec:
          files: ["**/internal/kernel/**", "**/internal/gpu/**", "**/internal/expr/**", "**/internal/tessellate/statement/**", "**/internal/format/**"]
          deny: [{pkg: github.com/tenon/tenon/internal/exec}]
        below-plan:
          files: ["**/internal/kernel/**", "**/internal/gpu/**", "**/internal/expr/**", "**/internal/tessellate/statement/**", "**/internal/format/**", "**/internal/exec/**"]
          deny: [{pkg: github.com/tenon/tenon/internal/plan}]
        below-engine:
          files: ["**/internal/kernel/**", "**/internal/gpu/**", "**/internal/expr/**", "**/internal/tessellate/statement/**", "**/internal/format/**", "**/internal/exec/**", "**/internal/plan/**"]
          deny: [{pkg: github.com/tenon/tenon/internal/engine}, {pkg: github.com/tenon/tenon/internal/diagnose}, {pkg: github.com/tenon/tenon/internal/spark}]
        below-table:
          files: ["**/internal/kernel/**", "**/internal/gpu/**", "**/internal/expr/**", "**/internal/tessellate/statement/**", "**/internal/format/**", "**/internal/exec/**", "**/internal/plan/**", "**/internal/engine/**", "**/internal/diagnose/**"]
          deny: [{pkg: github.com/tenon/tenon/internal/table}, {pkg: github.com/tenon/tenon/internal/govalue}]
        below-diagnose:
          files: ["**/internal/engine/**", "!**/internal/engine/workloads_test.go"]
          deny: [{pkg: github.com/tenon/tenon/internal/diagnose}]
        below-verb:
          files: ["**/internal/kernel/**", "**/internal/gpu/**", "**/internal/expr/**", "**/internal/tessellate/statement/**", "**/internal/format/**", "**/internal/exec/**", "**/internal/plan/**", "**/internal/engine/**", "**/internal/diagnose/**", "**/internal/table/**", "**/internal/govalue/**", "!**/internal/engine/workloads_test.go"]
          deny:
            - pkg: github.com/tenon/tenon/internal/verb
            - pkg: github.com/tenon/tenon/internal/tessellate/pipeline
            - pkg: github.com/tenon/tenon/internal/cli/screen
            - pkg: github.com/tenon/tenon/internal/cli/render
            - pkg: github.com/tenon/tenon/internal/cli/manual
        below-screen:
          files: ["**/internal/verb/**", "**/internal/tessellate/pipeline/**"]
          deny:
            - pkg: github.com/tenon/tenon/internal/cli/screen
            - pkg: github.com/tenon/tenon/internal/cli/render
            - pkg: github.com/tenon/tenon/internal/cli/manual
        below-api:
          files: ["**/internal/**", "!**/internal/cli/**"]
          deny:
            - pkg: github.com/tenon/tenon$
            - pkg: github.com/tenon/tenon/internal/cli
        cli:
          files: ["**/internal/cli/**", "**/internal/verb/**", "**/internal/tessellate/pipeline/**"]
          deny:
            - pkg: github.com/tenon/tenon/internal/plan
            - pkg: github.com/tenon/tenon/internal/exec
            - pkg: github.com/tenon/tenon/internal/format
            - pkg: github.com/tenon/tenon/internal/kernel
  exclusions:
    rules:
      # avo programs are written as assembly, with its instructions imported bare.
      - path: asmgen/
        text: "dot.imports"
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
