# flux bootstrap also writes gotk-components.yaml here, which this example leaves out.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gotk-sync.yaml
patches:
  - target: {kind: Kustomization, name: flux-system}
    patch: |
      - {op: add, path: /spec/decryption, value: {provider: sops, secretRef: {name: sops-age}}}
