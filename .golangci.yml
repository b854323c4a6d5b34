version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    depguard: # the layers of docs/architecture.md import one way
      rules:
        leaves:
          files: ["**/grid/*.go", "**/internal/vec/*.go", "**/internal/pool/*.go", "**/internal/gpi/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: example.org/costogo/ }]
        stencil:
          files: ["**/internal/stencil/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: example.org/costogo/ }]
          allow: [example.org/costogo/grid, example.org/costogo/internal/vec]
        interp:
          files: ["**/interp/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: example.org/costogo/ }]
          allow: [example.org/costogo/grid, example.org/costogo/internal/vec, example.org/costogo/internal/stencil]
        formula:
          files: ["**/internal/formula/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: example.org/costogo/ }]
          allow: [example.org/costogo/grid]
        cpu:
          files: ["**/internal/formula/cpu/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: example.org/costogo/ }]
          allow: [example.org/costogo/internal/vec, example.org/costogo/internal/formula]
        plant:
          files: ["**/internal/plant/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: example.org/costogo/ }]
          allow: [example.org/costogo/grid, example.org/costogo/internal/vec, example.org/costogo/internal/stencil, example.org/costogo/internal/formula$]
        mesh:
          files: ["**/internal/mesh/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: example.org/costogo/ }]
          allow: [example.org/costogo/grid, example.org/costogo/internal/vec, example.org/costogo/internal/stencil, example.org/costogo/internal/plant$]
        engine:
          files: ["**/internal/bellman/*.go", "**/internal/viability/*.go", "**/internal/iterate/*.go", "**/internal/estimate/*.go", "**/internal/adapt/*.go", "!$test"]
          deny: [{ pkg: example.org/costogo/solver }, { pkg: example.org/costogo/verify }, { pkg: example.org/costogo/interp }]
        below-viability:
          files: ["**/internal/bellman/*.go", "!$test"]
          deny: [{ pkg: example.org/costogo/internal/viability }]
        below-iterate:
          files: ["**/internal/bellman/*.go", "**/internal/viability/*.go", "!$test"]
          deny: [{ pkg: example.org/costogo/internal/iterate }]
        below-estimate:
          files: ["**/internal/bellman/*.go", "**/internal/viability/*.go", "**/internal/iterate/*.go", "!$test"]
          deny: [{ pkg: example.org/costogo/internal/estimate }]
        below-adapt:
          files: ["**/internal/bellman/*.go", "**/internal/viability/*.go", "**/internal/iterate/*.go", "**/internal/estimate/*.go", "!$test"]
          deny: [{ pkg: example.org/costogo/internal/adapt }]
        solver:
          files: ["**/solver/**", "!$test"]
          deny: [{ pkg: example.org/costogo/verify }]
        verify:
          files: ["**/verify/**", "!$test"]
          deny: [{ pkg: example.org/costogo/internal/adapt }, { pkg: example.org/costogo/internal/estimate }, { pkg: example.org/costogo/internal/iterate }]
    forbidigo:
      forbid:
        - pattern: ^(runtime\.GC|debug\.(FreeOSMemory|SetGCPercent|SetMemoryLimit))$
          msg: the garbage collector is the program's to steer, not the library's
    gocritic:
      disabled-checks:
        - captLocal # matrices keep the capitals of the equations
    staticcheck:
      checks:
        - all
        - -ST1000 # revive asks for comments, and judges names
        - -ST1003
        - -ST1020
        - -ST1021
        - -ST1022
        - -QF1001 # !(x <= y) is how code catches a NaN
        - -QF1008 # naming an embedded field can be clearer
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close and Fprint
    rules:
      - path: (^cmd/|_test\.go$)
        linters: [forbidigo]
      - path: internal/hdf5/ # cgo rewrites each call into one that compares 0 with 0
        linters: [gocritic]
        text: dupSubExpr

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
