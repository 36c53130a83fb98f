# For more targets than one machine should take: one job for each that changed.
name: Check changed targets

on: pull_request

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      changed: ${{ steps.list.outputs.changed }}
      report: ${{ steps.read.outputs.report }}
    steps:
      - uses: actions/checkout@v6
      - id: list
        uses: OWNER/gitops-build@v1.0.0
        with:
          command: list
          args: --changed-since event
      - id: read
        run: echo "report=$(cat "$REPORT")" >>"$GITHUB_OUTPUT"
        env:
          REPORT: ${{ steps.list.outputs.report }}

  verify:
    needs: list
    if: needs.list.outputs.changed == 'true'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.list.outputs.report).targets }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/gitops-build@v1.0.0
        with:
          command: verify
          targets: ${{ matrix.target.name }}
          args: --strict --no-decrypt
