version: "2"
run:
  timeout: 30m
  build-tags: [generate, tools]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocognit, gocritic, lll, misspell, nestif, nilerr, unconvert, usestdlibvars]
  settings:
    # A rule's message and its arguments fit on a line, and a line fits a code review without scrolling.
    lll: {line-length: 140}
    # The upper end of what the linter's authors advise. A switch over many cases counts little.
    gocognit: {min-complexity: 20}
    nestif: {min-complexity: 5}
    # The layers of docs/architecture.md. Tests may reach across them.
    depguard:
      rules:
        base:
          files: ["**/internal/{lib,redact,finding,manifest,config}/**", "**/internal/deploy/*.go", "**/internal/deploy/kubectl/**", "!$test"]
          deny:
            - &kube {pkg: github.com/preadmit/preadmit/internal/kube, desc: it is of a later stage}
            - &input {pkg: github.com/preadmit/preadmit/internal/input, desc: it is of another stage}
            - &engine {pkg: github.com/preadmit/preadmit/internal/engine, desc: it is of a later stage}
            - &rules {pkg: github.com/preadmit/preadmit/internal/rules, desc: it is of a later stage}
            - &report {pkg: github.com/preadmit/preadmit/internal/report, desc: it is of a later stage}
            - &command {pkg: github.com/preadmit/preadmit/internal/command, desc: only cli and fn call the commands}
            - &argocd {pkg: github.com/preadmit/preadmit/internal/deploy/argocd, desc: read a deploy.Apply instead}
        kube:
          files: ["**/internal/kube/**", "!$test"]
          deny: [*input, *engine, *rules, *report, *command, *argocd]
        input:
          files: ["**/internal/input/**", "!$test"]
          deny: [*engine, *rules, *report, *command, *argocd]
        discovery:
          files: ["**/internal/deploy/argocd/**", "!$test"]
          deny: [*engine, *rules, *report, *command]
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny: [*input, *rules, *report, *command, *argocd]
        rules:
          files: ["**/internal/rules/*/**", "!**/internal/rules/{argocd,ruletest}/**", "!$test"]
          deny: [*input, *report, *command, *argocd]
        report:
          files: ["**/internal/report/**", "!$test"]
          deny: [*kube, *input, *engine, *rules, *command, *argocd]
        kubernetes:
          files: ["**/internal/**", "!**/internal/kube/{apiserver,admission}/**", "!$test"]
          deny:
            - {pkg: k8s.io/kubernetes, desc: only kube/apiserver and kube/admission link the server}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases reads best with one case to a line, and a URL cannot be split.
      - {linters: [lll], path: _test\.go}
      - {linters: [lll], source: "https://"}
formatters:
  enable: [gofmt]
