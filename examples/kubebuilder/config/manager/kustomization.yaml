resources:
  - manager.yaml
images:
  - {name: controller, newName: registry.example.com/queue-operator, newTag: 1.2.0}
