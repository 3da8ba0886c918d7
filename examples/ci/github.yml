# Save as .github/workflows/crossver.yml, beside a check.sh like that of examples/plugin.
name: crossver

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # Fill in: a clone of crossver and a commit of it, or the path of a copy in this repository, as in ./vendor/crossver.
  INSTALL_FROM: git+https://git.example.org/crossver.git@COMMIT

jobs:
  drains:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - name: Install crossver
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends bubblewrap debian-archive-keyring mmdebstrap python3-venv uidmap
          # Ubuntu 24.04's AppArmor denies an ordinary user the namespaces that a sandbox is made of.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          python3 -m venv "$RUNNER_TEMP/crossver"
          "$RUNNER_TEMP/crossver/bin/pip" install "$INSTALL_FROM"
          echo "$RUNNER_TEMP/crossver/bin" >> "$GITHUB_PATH"

      - name: Probe the runner
        run: crossver doctor

      # The images are built in each job: they belong to subordinate ids, which actions/cache cannot keep.
      - name: No Slurm version drains a node
        run: crossver run check.sh --fail-on drain --summary "$GITHUB_STEP_SUMMARY" --format junit > crossver.xml

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: crossver-junit
          path: crossver.xml
