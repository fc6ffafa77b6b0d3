version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocognit
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    gocognit:
      min-complexity: 30
    lll:
      line-length: 140
      tab-width: 4
    # The layers of docs/architecture.md, lowest first. A rule covers its layer and all below it, and
    # denies the next one, so no import goes back even through a third package.
    depguard:
      rules:
        below-record:
          files: [&tests "!$test", "**/diagnostic/*.go", "**/internal/{warn,stream,perf,binary}/**"]
          deny:
            - {pkg: github.com/proflens/proflens/internal/record, desc: &why data flows one way}
        below-profile:
          files:
            - *tests
            - "**/diagnostic/*.go"
            - "**/internal/{warn,stream,perf,binary,record}/**"
            - "!**/internal/binary/{module,dwarf,sourcetext}/**"
          deny:
            - {pkg: github.com/proflens/proflens/profile, desc: *why}
            - {pkg: github.com/proflens/proflens/internal/feedback, desc: *why}
            - {pkg: github.com/proflens/proflens/internal/binary/module, desc: *why}
            - {pkg: github.com/proflens/proflens/internal/binary/dwarf, desc: *why}
            - {pkg: github.com/proflens/proflens/internal/binary/sourcetext, desc: *why}
        below-symbolize:
          files: [*tests, "**/diagnostic/*.go", "**/internal/{warn,stream,perf,binary,record}/**", "**/profile/**", "**/internal/feedback/*.go",
            "**/internal/instrumented/**"]
          deny:
            - {pkg: github.com/proflens/proflens/symbolize, desc: *why}
            - {pkg: github.com/proflens/proflens/internal/feedback/, desc: *why}
        below-lbr:
          files: [*tests, "**/diagnostic/*.go", "**/internal/{warn,stream,perf,binary,record,instrumented,feedback}/**", "**/{profile,symbolize}/**"]
          deny:
            - {pkg: github.com/proflens/proflens/lbr, desc: *why}
            - {pkg: github.com/proflens/proflens/filter, desc: *why}
        below-compare:
          files: [*tests, "**/diagnostic/*.go", "**/internal/{warn,stream,perf,binary,record,instrumented,feedback}/**", "**/{profile,symbolize,lbr,filter}/**"]
          deny:
            - {pkg: github.com/proflens/proflens/compare, desc: *why}
            - {pkg: github.com/proflens/proflens/internal/cause, desc: *why}
        below-root:
          files:
            - *tests
            - "**/diagnostic/*.go"
            - "**/internal/{warn,stream,perf,binary,record,instrumented,feedback,cause}/**"
            - "**/{profile,symbolize,lbr,filter,compare}/**"
          deny:
            - {pkg: github.com/proflens/proflens$, desc: *why}
        below-command:
          files: [*tests, $all, "!**/internal/{command,report,testing}/**", "!**/{cmd,tools}/**"]
          deny:
            - {pkg: github.com/proflens/proflens/internal/command, desc: *why}
            - {pkg: github.com/proflens/proflens/internal/testing, desc: only tests use it}
        below-report:
          files: [*tests, $all, "!**/internal/{report,testing}/**", "!**/{cmd,tools}/**"]
          deny:
            - {pkg: github.com/proflens/proflens/internal/report, desc: *why}
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
