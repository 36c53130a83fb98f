# The known differences between a target and its manifests, written by gitops-build verify --accept.
# Give each a reason. Any other difference is drift.
version: 1
differences:
  - object: Deployment/queue-system/queue-operator
    group: apps
    path: spec.replicas
    rendered: 1
    manifests: 2
    reason: A chart is often tried on one node.
  - object: Namespace/queue-system
    onlyIn: manifests
    digest: sha256:452e5abb853b03f9
    reason: Helm creates the namespace itself.
