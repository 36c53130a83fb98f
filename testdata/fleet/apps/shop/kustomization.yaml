namespace: shop
resources:
- settings.yaml
- claim.yaml
- web.yaml
