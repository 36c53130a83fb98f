apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.blanks.example.com}
spec:
  group: blanks.example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              selector:
                type: object
                properties:
                  matchLabels: {type: object, additionalProperties: {type: string}}
---
apiVersion: blanks.example.com/v1
kind: Pool
metadata: {name: workers, labels: {patched: "yes"}}
spec:
  selector:
    matchLabels:
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {patched: "yes"}}
data:
  blank:
---
apiVersion: v1
kind: Secret
metadata: {name: settings, labels: {patched: "yes"}}
data:
  blank:
stringData:
  alsoBlank:
---
apiVersion: v1
kind: PodTemplate
metadata: {name: pod, labels: {patched: "yes"}}
template:
  spec:
    containers: [{name: app, image: app}]
    nodeSelector:
      node-role.kubernetes.io/worker:
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, labels: {patched: "yes"}}
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: web}
  install:
  values:
    limits:
      cpu:
