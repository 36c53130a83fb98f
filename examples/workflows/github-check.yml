# Before a merge: comment with what the pull request changes, and fail on drift.
name: Check

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/gitops-build@v1.0.0
        with:
          command: diff
          args: --no-decrypt
          comment: true
      - uses: OWNER/gitops-build@v1.0.0
        with:
          command: verify
          args: --strict --no-decrypt
