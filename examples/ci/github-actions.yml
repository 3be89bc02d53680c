# Copy this to .github/workflows/. It expects a scenario cache.yaml with an slo and a strategy named "production".
name: cache design

on:
  pull_request:
    paths: [cache.yaml]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      # Name a version in place of latest, so that only your own changes move the figures.
      - run: go install github.com/cachedrill/cachedrill/cmd/cachedrill@latest

      - name: The design meets the SLO
        run: cachedrill run cache.yaml --require production --out results/new

      - name: It is no worse than on the base branch
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git show "$BASE:cache.yaml" >base.yaml || exit 0 # the pull request adds the file
          cachedrill run base.yaml --only production --out results/old || [ $? -eq 3 ]
          cachedrill diff results/old results/new --markdown --tolerance all=5% >>"$GITHUB_STEP_SUMMARY"

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/new/summary.md') != '' }}
        run: cat results/new/summary.md >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: cache-report
          path: results/new
