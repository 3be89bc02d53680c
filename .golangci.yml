version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, misspell, nolintlint, unconvert, unparam, wastedassign]
  settings:
    # Data flows scenario → study → runtime → measure → results → report, and imports follow it.
    depguard:
      rules:
        knows-no-runtime:
          files: ["**/strategies/**", "**/workload/**", "**/faults/**", "**/report/**", "**/internal/assembly/**", "**/internal/calls/**", "**/internal/replaylog/**", "**/internal/history/**", "**/internal/results/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/verify", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/live", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/study", desc: "a study sits above these"}
        a-scenario-knows-no-runtime:
          files: ["**/internal/scenario/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim$", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/app", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/cache$", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/db", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/engine", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/queue", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/store", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/warm", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/verify", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/live", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/study", desc: "a study sits above these"}
        built-in-parts-are-like-a-users:
          files: ["**/strategies/builtin/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: "github.com/cachedrill/cachedrill", desc: "not in this rule's allow list"}
          allow:
            - github.com/cachedrill/cachedrill/rows$
            - github.com/cachedrill/cachedrill/strategies$
            - github.com/cachedrill/cachedrill/units$
        a-strategy-never-scores-itself:
          files: ["**/strategies/**", "**/workload/**", "**/faults/**", "**/internal/assembly/**", "**/internal/calls/**", "**/internal/replaylog/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/internal/oracle", desc: "nothing that a handler calls may see the oracle or the figures"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/measure", desc: "nothing that a handler calls may see the oracle or the figures"}
        the-oracle-and-the-meter-steer-nothing:
          files: ["**/internal/oracle/**", "**/internal/measure/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: "github.com/cachedrill/cachedrill", desc: "not in this rule's allow list"}
          allow:
            - github.com/cachedrill/cachedrill/internal/flat$
            - github.com/cachedrill/cachedrill/internal/measure$
            - github.com/cachedrill/cachedrill/internal/random$
            - github.com/cachedrill/cachedrill/rows$
            - github.com/cachedrill/cachedrill/units$
        runtimes-do-not-report:
          files: ["**/sim/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/report", desc: "results flow towards the report"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/study", desc: "these sit above the simulator"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/live", desc: "these sit above the simulator"}
        # The parts of the simulator, from the bottom up. Each imports only those below it.
        no-part-knows-the-whole:
          files: ["**/sim/*/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim$", desc: "a part is given what it needs"}
        engine:
          files: ["**/sim/engine/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: "github.com/cachedrill/cachedrill", desc: "not in this rule's allow list"}
          allow:
            - github.com/cachedrill/cachedrill/faults$
            - github.com/cachedrill/cachedrill/internal/flat$
            - github.com/cachedrill/cachedrill/internal/random$
            - github.com/cachedrill/cachedrill/sim/engine/events$
            - github.com/cachedrill/cachedrill/units$
        eviction-and-sharding:
          files: ["**/sim/cache/evict/**", "**/sim/cache/shard/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: "github.com/cachedrill/cachedrill", desc: "not in this rule's allow list"}
          allow:
            - github.com/cachedrill/cachedrill/internal/flat$
            - github.com/cachedrill/cachedrill/internal/random$
            - github.com/cachedrill/cachedrill/rows$
            - github.com/cachedrill/cachedrill/units$
        store:
          files: ["**/sim/store/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim/app", desc: "a store knows only the engine and eviction"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/cache$", desc: "a store knows only the engine and eviction"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/cache/shard", desc: "a store knows only the engine and eviction"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/db", desc: "a store knows only the engine and eviction"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/queue", desc: "a store knows only the engine and eviction"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/warm", desc: "a store knows only the engine and eviction"}
        cache:
          files: ["**/sim/cache/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim/app", desc: "the cache knows only the engine and stores"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/db", desc: "the cache knows only the engine and stores"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/queue", desc: "the cache knows only the engine and stores"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/warm", desc: "the cache knows only the engine and stores"}
        db:
          files: ["**/sim/db/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim/app", desc: "the database knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/cache", desc: "the database knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/queue", desc: "the database knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/store", desc: "the database knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/warm", desc: "the database knows only the engine"}
        queue:
          files: ["**/sim/queue/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim/app", desc: "the queue knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/cache", desc: "the queue knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/db", desc: "the queue knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/store", desc: "the queue knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/sim/warm", desc: "the queue knows only the engine"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/oracle", desc: "the queue knows only the engine"}
        app:
          files: ["**/sim/app/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim/warm", desc: "the warm start drives the service"}
    staticcheck:
      dot-import-whitelist: [github.com/cachedrill/cachedrill/strategies]
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|Tick|NewTimer|NewTicker)$', msg: "a run never reads the wall clock"}
        - {pattern: '^rand\.(Int.*|Uint.*|Float.*|N|Perm|Shuffle|ExpFloat64|NormFloat64)$', msg: "a run draws only from its own seeded sources"}
        - {pattern: '^oracle\.Oracle\.(Judge|CountRead|Incidents|Tracked)$', msg: "the oracle's verdicts are only for counting"}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: '^(sim|strategies|workload|faults|rows|internal/(assembly|calls|flat|history|measure|oracle|replaylog|verify))/'}
      - {linters: [forbidigo], path: '_test\.go$'}
      - {linters: [forbidigo], text: "only for counting", path: '^(internal/oracle/|sim/app/requests\.go|sim/run\.go)'}

formatters:
  enable: [gofmt]
