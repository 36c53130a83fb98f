resources:
- release.yaml
