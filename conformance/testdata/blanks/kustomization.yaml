# Kustomize drops the blank keys of each object that it patches.
namespace: default
resources: [objects.yaml]
patches:
- target: {labelSelector: patched}
  patch: '{apiVersion: v1, kind: Any, metadata: {name: any, annotations: {patched: "yes"}}}'
