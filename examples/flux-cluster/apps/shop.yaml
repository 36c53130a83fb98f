apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop
  targetNamespace: shop
  components: [../../components/disk]
  images:
    - {name: registry.example.com/shop, newName: mirror.example.com/shop, newTag: 2.4.0}
  patches:
    - target: {kind: Deployment}
      patch: '[{"op": "add", "path": "/spec/replicas", "value": 3}]'
  commonMetadata:
    labels: {team: sales}
  postBuild:
    substitute: {APP: shop, CAPACITY: 20Gi}
