{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec: {interval: 5m, prune: true, path: apps/shop, sourceRef: {kind: GitRepository, name: flux-system}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: blog, namespace: flux-system}
spec: {interval: 5m, prune: true, path: apps/blog, sourceRef: {kind: GitRepository, name: flux-system}}
