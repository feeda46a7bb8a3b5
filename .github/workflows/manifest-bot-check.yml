# Shows what a pull request does to the generated manifests, and checks it. Make `check` a required check.
name: manifest-bot check

on:
  pull_request:

permissions: {}

concurrency:
  group: manifest-bot-check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  preview:
    name: preview (${{ matrix.config }})
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        config:
          - templates/starters/kubernetes/manifest-bot.yml
          - templates/starters/plane/manifest-bot.yml
    permissions:
      contents: read
      pull-requests: write # keep one comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 2 # the merge and its base
      - uses: ./
        with:
          command: preview
          config: ${{ matrix.config }}

  check:
    name: check (${{ matrix.config }})
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        config:
          - templates/starters/kubernetes/manifest-bot.yml
          - templates/starters/plane/manifest-bot.yml
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 2 # the merge and its base
      - uses: ./
        with:
          command: check
          config: ${{ matrix.config }}
          allow-stale: true
          gates: true
