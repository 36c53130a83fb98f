apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: {{ .Values.password | upper | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 3
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
      annotations:
        checksum/password: {{ .Values.password | sha256sum }}
    spec:
      containers:
        - name: shop
          image: registry.example.com/shop:1.0
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example.com/shop:1.0
