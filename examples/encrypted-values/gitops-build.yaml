# Run with SOPS_AGE_KEY_FILE=example-key.txt, or without a key with --no-decrypt.
version: 1
targets:
  - name: orders
    path: chart
    namespace: orders
    values: [values.enc.yaml]
    # List the cluster's recipient here, and CI's.
    seal: [age159tav0a35fruh0eu39c4tl6qx5du5v00kpn9g8ztpss74sfzjc7q38dcfy]
    manifests: rendered.yaml
