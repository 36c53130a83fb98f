apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: flux-system
data:
  STORAGE_CLASS: fast
  TIME_ZONE: Europe/Lisbon
