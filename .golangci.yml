version: "2"

run:
  build-tags: [lab, browser]

formatters:
  enable: [gofmt]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - fatcontext
    - forbidigo
    - gocheckcompilerdirectives
    - intrange
    - makezero
    - mirror
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    generated: strict
    presets: [std-error-handling] # Close, Flush, Fprint and the like
    rules:
      - linters: [forbidigo]
        path-except: ^internal/analysis/
      - linters: [forbidigo]
        path: _test\.go$

  settings:
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback # deferred, and harmless after Commit

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)$
          msg: analysis is pure, so its time comes from the snapshot

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,*testing.B,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming

    # Imports run one way: Kafka → collector → analysis → store → web.
    depguard:
      rules:
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          deny:
            - pkg: github.com/rackpulse/rackpulse
              desc: the domain's nouns import nothing of ours

        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/rackpulse/rackpulse/collector, desc: only cmd/server joins the layers}
            - {pkg: github.com/rackpulse/rackpulse/store, desc: only cmd/server joins the layers}
            - {pkg: github.com/rackpulse/rackpulse/web, desc: only cmd/server joins the layers}

        analysis:
          files: ["**/internal/analysis/**", "!$test"]
          list-mode: lax
          allow: [net/netip, net/url]
          deny:
            - {pkg: context, desc: analysis is pure}
            - {pkg: crypto/rand, desc: analysis is pure}
            - {pkg: log, desc: analysis is pure}
            - {pkg: net, desc: analysis is pure}
            - {pkg: os, desc: analysis is pure}

        sql:
          files: ["$all", "!**/store/**", "!**/migrations/**"]
          deny:
            - {pkg: database/sql, desc: only store holds SQL}
            - {pkg: github.com/mattn/go-sqlite3, desc: only store holds SQL}
            - {pkg: github.com/pressly/goose, desc: only store holds SQL}

        kafka:
          files: ["$all", "!$test", "!**/collector/**", "!**/cmd/server/internal/demo/**", "!**/lab/**", "!**/recipes/**"]
          deny:
            - {pkg: github.com/IBM/sarama, desc: only the collector reads Kafka}
            - {pkg: github.com/twmb/franz-go, desc: only the collector reads Kafka}

        collector:
          files: ["**/collector/**", "!$test"]
          deny:
            - {pkg: github.com/rackpulse/rackpulse/internal/analysis, desc: the collector judges nothing}
            - {pkg: github.com/rackpulse/rackpulse/store, desc: the collector only returns snapshots}
            - {pkg: github.com/rackpulse/rackpulse/web, desc: the collector only returns snapshots}

        store:
          files: ["**/store/**", "!$test"]
          deny:
            - {pkg: github.com/rackpulse/rackpulse/collector, desc: the store is handed insights}
            - {pkg: github.com/rackpulse/rackpulse/web, desc: the store knows nothing of pages}

        web:
          files: ["**/web/**", "!$test"]
          deny:
            - {pkg: github.com/rackpulse/rackpulse/collector, desc: a page never calls Kafka}
            - {pkg: github.com/rackpulse/rackpulse/store, desc: declare the small interface that the page needs}

        lab:
          files: ["$all", "!$test", "!**/lab/**"]
          deny:
            - {pkg: github.com/rackpulse/rackpulse/lab, desc: the lab is for tests only}
