apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: blog, namespace: shop}
spec:
  interval: 5m
  chart: {spec: {chart: charts/blog, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values: {title: Notes}
