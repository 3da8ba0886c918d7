# Save as .github/workflows/crossver.yml, in a repository with a check.sh like that of examples/plugin.
name: crossver

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  drains:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # Fill in: your copy of crossver on GitHub, and a commit of it.
      - uses: OWNER/crossver@COMMIT
        with:
          run: check.sh --fail-on drain
