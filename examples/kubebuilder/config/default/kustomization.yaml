namespace: queue-system
namePrefix: queue-
resources:
  - ../manager
  - ../rbac
