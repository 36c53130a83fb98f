version: 1
targets:
  - name: shop
    path: .
    manifests: rendered
