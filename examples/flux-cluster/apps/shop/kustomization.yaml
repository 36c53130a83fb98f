apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
configMapGenerator:
  - name: shop
    literals:
      - TZ=${TIME_ZONE}
      - PUBLIC_URL=https://shop.${PRIVATE_DOMAIN}
      - GREETING=Hello, $${CUSTOMER}
images:
  - {name: registry.example.com/shop, newName: mirror.example.com/shop, newTag: 2.3.0}
