apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  patches:
    # Each app's Kustomization gets the cluster's variables, and one more patch of its own.
    - target: {kind: Kustomization}
      patch: |
        - op: add
          path: /spec/postBuild/substituteFrom
          value: [{kind: ConfigMap, name: settings}, {kind: Secret, name: secrets}]
        - op: add
          path: /spec/patches/-
          value:
            target: {kind: Deployment}
            patch: '[{"op": "add", "path": "/spec/revisionHistoryLimit", "value": 3}]'
