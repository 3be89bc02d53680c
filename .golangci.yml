version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, misspell, nolintlint, unconvert, unparam, wastedassign]
  settings:
    # Data flows scenario → study → runtime → measure → results → report, and imports follow it.
    depguard:
      rules:
        knows-no-runtime:
          files: ["**/strategies/**", "**/internal/assembly/**", "**/workload/**", "**/faults/**", "**/report/**", "**/internal/measure/**", "**/internal/results/**", "**/internal/scenario/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/sim$", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/verify", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/live", desc: "only a study starts a runtime"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/study", desc: "a study sits above these"}
        built-in-parts-are-like-a-users:
          files: ["**/strategies/builtin/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/internal", desc: "a built-in part uses nothing that a user's cannot"}
        cannot-see-the-oracle:
          files: ["**/strategies/**", "**/workload/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/internal/measure", desc: "a strategy never scores itself"}
        runtimes-do-not-report:
          files: ["**/sim/**", "**/internal/measure/**", "!$test"]
          deny:
            - {pkg: "github.com/cachedrill/cachedrill/report", desc: "results flow towards the report"}
            - {pkg: "github.com/cachedrill/cachedrill/internal/study", desc: "a study sits above a runtime"}
    staticcheck:
      dot-import-whitelist: [github.com/cachedrill/cachedrill/strategies]
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|Tick|NewTimer|NewTicker)$', msg: "a run never reads the wall clock"}
        - {pattern: '^rand\.(Int.*|Uint.*|Float.*|N|Perm|Shuffle|ExpFloat64|NormFloat64)$', msg: "a run draws only from its own seeded sources"}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: '^(sim|strategies|workload|faults|internal/(measure|verify|replaylog|calls|assembly))/'}
      - {linters: [forbidigo], path: '_test\.go$'}

formatters:
  enable: [gofmt]
