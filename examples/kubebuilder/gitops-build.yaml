# `gitops-build verify` fails on any difference between the chart and config/default that accepted.yaml does not list.
version: 1
targets:
  - name: queue-operator
    path: charts/queue-operator
    namespace: queue-system
    manifests: config/default
    loose: true
    accepted: accepted.yaml
