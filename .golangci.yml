version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - depguard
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
  settings:
    # Imports point down. Each rule is a layer, the lowest first, which may import itself and the layers before it.
    # A new top folder must be given a layer before any other can import it.
    depguard:
      rules:
        post-base:
          list-mode: lax
          files: ["!$test", "${base-path}/post/**", "${base-path}/internal/base/**"]
          deny: &upwards
            - pkg: github.com/millrace/millrace
              desc: imports point down the table in docs/development.md
          allow: [
            &post github.com/millrace/millrace/post,
            &base github.com/millrace/millrace/internal/base,
          ]
        text:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/text/**"]
          deny: *upwards
          allow: [
            *post, *base,
            &text github.com/millrace/millrace/internal/text,
          ]
        match-rule:
          list-mode: lax
          files: ["!$test", "${base-path}/match/**", "${base-path}/rule/**"]
          deny: *upwards
          allow: [
            *post, *base, *text,
            &match github.com/millrace/millrace/match,
            &rule github.com/millrace/millrace/rule,
          ]
        codec:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/codec/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule,
            &codec github.com/millrace/millrace/internal/codec,
          ]
        eventlog:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/eventlog/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec,
            &eventlog github.com/millrace/millrace/internal/eventlog,
          ]
        store:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/store/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog,
            &store github.com/millrace/millrace/internal/store,
          ]
        cluster:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/cluster/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store,
            &cluster github.com/millrace/millrace/internal/cluster,
          ]
        auth:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/auth/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store, *cluster,
            &auth github.com/millrace/millrace/internal/auth,
          ]
        stream-timeline-ingest:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/stream/**"
            - "${base-path}/internal/timeline/**"
            - "${base-path}/internal/ingest/**"
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store, *cluster, *auth,
            &stream github.com/millrace/millrace/internal/stream,
            &timeline github.com/millrace/millrace/internal/timeline,
            &ingest github.com/millrace/millrace/internal/ingest,
          ]
        webhook:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/webhook/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store, *cluster, *auth, *stream, *timeline, *ingest,
            &webhook github.com/millrace/millrace/internal/webhook,
          ]
        relay-spotlight-search:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/relay/**"
            - "${base-path}/internal/spotlight/**"
            - "${base-path}/internal/search/**"
            - "${base-path}/internal/notification/**"
            - "${base-path}/internal/screen/**"
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store, *cluster, *auth, *stream, *timeline, *ingest,
            *webhook,
            &relay github.com/millrace/millrace/internal/relay,
            &spotlight github.com/millrace/millrace/internal/spotlight,
            &search github.com/millrace/millrace/internal/search,
            &notification github.com/millrace/millrace/internal/notification,
            &screen github.com/millrace/millrace/internal/screen,
          ]
        ops:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/ops/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store, *cluster, *auth, *stream, *timeline, *ingest,
            *webhook, *relay, *spotlight, *search, *notification, *screen,
            &ops github.com/millrace/millrace/internal/ops,
          ]
        api:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/api/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store, *cluster, *auth, *stream, *timeline, *ingest,
            *webhook, *relay, *spotlight, *search, *notification, *screen, *ops,
            &api github.com/millrace/millrace/internal/api,
          ]
        cli-demo-client:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/cli/**", "${base-path}/internal/demo/**", "${base-path}/client/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store, *cluster, *auth, *stream, *timeline, *ingest,
            *webhook, *relay, *spotlight, *search, *notification, *screen, *ops, *api,
            &cli github.com/millrace/millrace/internal/cli,
            &demo github.com/millrace/millrace/internal/demo,
            &client github.com/millrace/millrace/client,
            github.com/millrace/millrace/examples/social,
          ]
        server:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/server/**"]
          deny: *upwards
          allow: [
            *post, *base, *text, *match, *rule, *codec, *eventlog, *store, *cluster, *auth, *stream, *timeline, *ingest,
            *webhook, *relay, *spotlight, *search, *notification, *screen, *ops, *api, *cli, *demo, *client,
            &server github.com/millrace/millrace/internal/server,
          ]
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
