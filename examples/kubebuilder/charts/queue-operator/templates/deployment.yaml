apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {control-plane: controller-manager}
  template:
    metadata:
      labels: {control-plane: controller-manager}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - name: operator
          image: registry.example.com/queue-operator:{{ .Chart.AppVersion }}
          args: [--metrics-bind-address=:8443, --leader-elect]
          imagePullPolicy: IfNotPresent
