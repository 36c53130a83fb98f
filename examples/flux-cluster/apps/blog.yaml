apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: blog
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  dependsOn: [{name: shop}]
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/blog
  targetNamespace: blog
  namePrefix: company-
  components: [../../components/disk]
  patches: []
  postBuild:
    substitute: {APP: blog}
