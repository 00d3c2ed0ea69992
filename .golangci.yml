version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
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
        definitions:
          files: ["${config-path}/definitions/**", "!$test"]
          deny: [{pkg: slipway/cmd}, {pkg: slipway/rpc}, {pkg: slipway/launch}, {pkg: slipway/resourcemgr}]
    misspell:
      locale: ""
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
