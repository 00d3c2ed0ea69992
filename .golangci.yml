version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    # Imports point one way.
    depguard:
      rules:
        rpc:
          files: ["${config-path}/rpc/**", "!$test"]
          deny: [{pkg: slipway/cmd}]
        launch:
          files: ["${config-path}/launch/**", "!$test"]
          deny: [{pkg: slipway/cmd}, {pkg: slipway/rpc}]
        resourcemgr:
          files: ["${config-path}/resourcemgr/**", "!$test"]
          deny: [{pkg: slipway/cmd}, {pkg: slipway/rpc}, {pkg: slipway/launch}]
        # A part never points back at its facade.
        parts:
          files: ["${config-path}/resourcemgr/*/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: slipway/resourcemgr$}]
        launch-parts:
          files: ["${config-path}/launch/*/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: slipway/launch$}]
        definitions:
          files: ["${config-path}/definitions/**", "!$test"]
          deny: [{pkg: slipway/cmd}, {pkg: slipway/rpc}, {pkg: slipway/launch}, {pkg: slipway/resourcemgr}]
    forbidigo:
      forbid:
        - pattern: ^fmt\.Print(f|ln)?$
          msg: print through screen.go, so that nobody's text steers the terminal
    misspell:
      locale: ""
  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path-except: cmd/slipway/internal/cli/
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
