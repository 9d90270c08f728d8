name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # Debian has the Prometheus, Alertmanager and Chromium packages that `make test` installs.
    container:
      image: python:3.11-bookworm
      # Real Ray and Dask run in a network namespace of their own, which Docker forbids by default.
      options: --privileged
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: make test
