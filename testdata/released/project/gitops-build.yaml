version: 1
defaults:
  manifests: rendered/{name}
  seal: [age1hxvrxm9nwu7f5vvya4s5rqucfej62tlzjl8d4kyc5mgvu0kcwstqf0k4wy]
  to: oci-layout://layout/{name}
  tag: [latest]
  immutableTag: [v1]
  signKey: cosign.key
targets:
  - path: app
  - path: shop
    namespace: shop
    values: [values.enc.yaml]
    set: [replicas=2]
    ignore:
      - {kind: Deployment, path: spec.replicas}
    postRenderers:
      - kustomize:
          images: [{name: registry.example.com/shop, newTag: "1.1"}]
