name: preadmit
description: Tell what a pull request to an Argo CD repository will do, with no cluster.

inputs:
  args:
    description: More arguments for "preadmit plan", one to a line or separated by spaces. Quotes have no meaning.
    default: ""
  working-directory:
    description: Where to run it.
    default: .
  name:
    description: Tells apart the comments, artifacts and caches of several jobs. It takes letters, digits, "-" and "_".
    default: plan
  comment:
    description: With "false", the report goes only to the job's summary.
    default: "true"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  install-only:
    description: With "true", preadmit is put on PATH and not run.
    default: "false"

outputs:
  exit-code:
    description: That of "preadmit plan".
    value: ${{ steps.plan.outputs.exit-code }}

# Values reach the scripts through the environment alone, so that no text of a pull request becomes a command.
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/source.sh"'

    - id: binary
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/preadmit/bin
        key: preadmit-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.source.outputs.go }}
        cache: false
    - if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -ldflags='-s -w' -o "$RUNNER_TEMP/preadmit/bin/" .
    # It is saved at once, and not at the end of a job that may fail.
    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/preadmit/bin
        key: ${{ steps.binary.outputs.cache-primary-key }}

    # Charts and the catalog of schemas only: renders may hold Secrets, and a fork's pull request can read the default branch's cache.
    - id: charts
      if: inputs.install-only != 'true'
      uses: actions/cache/restore@v4
      with:
        path: |
          ${{ runner.temp }}/preadmit/cache/preadmit/catalogs
          ${{ runner.temp }}/preadmit/cache/preadmit/charts
          ${{ runner.temp }}/preadmit/cache/preadmit/resolved
        key: preadmit-charts-${{ inputs.name }}-${{ github.sha }}
        restore-keys: preadmit-charts-${{ inputs.name }}-

    # This step records the exit code and the last one fails with it, so those between them run after any verdict.
    - id: plan
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PLAN_ARGS: ${{ inputs.args }}
        REPORT_DIR: ${{ runner.temp }}/preadmit/report
      run: '"$GITHUB_ACTION_PATH/action/plan.sh"'

    - if: inputs.install-only != 'true' && steps.charts.outputs.cache-hit != 'true' && steps.plan.outputs.has-charts == 'true'
      uses: actions/cache/save@v4
      with:
        path: |
          ${{ runner.temp }}/preadmit/cache/preadmit/catalogs
          ${{ runner.temp }}/preadmit/cache/preadmit/charts
          ${{ runner.temp }}/preadmit/cache/preadmit/resolved
        key: ${{ steps.charts.outputs.cache-primary-key }}

    - id: upload
      if: inputs.install-only != 'true'
      # A full artifact store must not cost the comment.
      continue-on-error: true
      uses: actions/upload-artifact@v4
      with:
        name: preadmit-${{ inputs.name }}
        path: ${{ runner.temp }}/preadmit/report/report.html
        if-no-files-found: ignore
        overwrite: true

    - if: inputs.install-only != 'true'
      shell: bash
      env:
        COMMENT: ${{ inputs.comment }}
        NAME: ${{ inputs.name }}
        NUMBER: ${{ github.event.pull_request.number }}
        REPORT_DIR: ${{ runner.temp }}/preadmit/report
        REPORT_URL: ${{ steps.upload.outputs.artifact-url }}
        TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/action/comment.sh"'

    - if: inputs.install-only != 'true' && github.base_ref != ''
      shell: bash
      env:
        EXIT_CODE: ${{ steps.plan.outputs.exit-code }}
      run: exit "$EXIT_CODE"
