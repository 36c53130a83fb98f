# Flux would refuse both helmCharts and the plugin, so this is rendered in CI.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
helmCharts:
  - name: shop
    releaseName: shop
    valuesInline:
      replicas: 2
generators:
  - regions.yaml
