version: "2"

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      # ST1005 forbids errors that are whole sentences, which ours are.
      checks: [all, -QF1001, -ST1000, -ST1003, -ST1005]
    # Which folder may import which. Tests and cmd/ may import anything.
    depguard:
      rules:
        contract:
          files: ["${base-path}/actionabi/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        host:
          files: ["${base-path}/host/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/bridle/bridle/actionabi
            - github.com/bridle/bridle/builtin/actions
            - github.com/bridle/bridle/builtin/policies
            - github.com/bridle/bridle/builtin/providers/flow
            - github.com/bridle/bridle/internal
          deny:
            - pkg: github.com/bridle/bridle
              desc: providers are handed to the host, and doors import it
        doors:
          files: ["${base-path}/host/*/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/bridle/bridle/actionabi
            - github.com/bridle/bridle/host
            - github.com/bridle/bridle/builtin/providers
            - github.com/bridle/bridle/internal/guard
          deny:
            - pkg: github.com/bridle/bridle
              desc: a door uses only the public API, and the guard that servers share
        actions:
          files: ["${base-path}/builtin/actions/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/bridle/bridle/actionabi
            - github.com/bridle/bridle/internal
          deny:
            - pkg: github.com/bridle/bridle
              desc: built-in actions sit below the host
        plugins:
          files: ["${base-path}/builtin/providers/**", "${base-path}/builtin/policies/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/bridle/bridle/actionabi
            - github.com/bridle/bridle/builtin/policies/urlallowlist
            - github.com/bridle/bridle/builtin/providers
          deny:
            - pkg: github.com/bridle/bridle
              desc: providers and policies know only the contract, and how hosts are written
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/bridle/bridle/actionabi
            - github.com/bridle/bridle/internal
          deny:
            - pkg: github.com/bridle/bridle
              desc: internal packages sit below the host and the built-ins
        wazero:
          files: [$all, "!${base-path}/internal/sandbox/**", "!$test"]
          deny:
            - pkg: github.com/tetratelabs/wazero
              desc: only internal/sandbox runs WebAssembly
        sdk:
          files: ["${base-path}/sdk/go/**", "${base-path}/plugins/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/bridle/bridle/actionabi
            - github.com/bridle/bridle/sdk/go
            - github.com/bridle/bridle/builtin/policies
        playwright:
          files: [$all, "!${base-path}/internal/browser/**", "!$test"]
          deny:
            - pkg: github.com/mxschmitt/playwright-go
              desc: only internal/browser drives the browser

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
