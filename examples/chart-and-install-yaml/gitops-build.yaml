# `gitops-build verify` fails once the chart and install.yaml stop agreeing.
version: 1
targets:
  - name: operator
    path: chart
    namespace: operator-system
    manifests: install.yaml
    loose: true
