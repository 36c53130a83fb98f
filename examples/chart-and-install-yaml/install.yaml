# Kept by hand, for those who install without Helm.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: manager
  namespace: operator-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, patch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [patch, get]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
  namespace: operator-system
spec:
  replicas: 1
  selector:
    matchLabels: {app: operator}
  template:
    metadata:
      labels: {app: operator}
    spec:
      serviceAccountName: manager
      containers:
        - name: operator
          image: registry.example.com/operator:1.4.0
