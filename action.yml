name: crossver
description: Run reproducers, or a project's own tests, on real Slurm and coreutils versions. It needs an Ubuntu runner.

inputs:
  run:
    description: The arguments of `crossver run`, quoted as for a shell, as in `tests.sh --on slurm@24.11..`.
    required: true
  cache-key:
    description: Jobs with one key share their images. Give each job of a matrix its own.
    default: ${{ github.job }}

outputs:
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.run.outputs.junit }}

runs:
  using: composite
  steps:
    - name: Install crossver
      id: install
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
      env:
        CACHE_KEY: ${{ inputs.cache-key }}

    - uses: actions/cache/restore@v4
      id: restore
      with:
        path: ${{ runner.temp }}/crossver-images.tar
        key: ${{ steps.install.outputs.key }}
        restore-keys: ${{ steps.install.outputs.key }}

    - name: Run crossver
      id: run
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" run'
      env:
        ARGUMENTS: ${{ inputs.run }}

    - name: Pack the images
      id: pack
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" pack'

    - uses: actions/cache/save@v4
      if: ${{ !cancelled() && steps.pack.outputs.contents }}
      with:
        path: ${{ runner.temp }}/crossver-images.tar
        key: ${{ steps.install.outputs.key }}${{ steps.pack.outputs.contents }}
