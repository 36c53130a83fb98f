apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-server
  labels: {{- include "labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      serviceAccountName: {{ .Release.Name }}-server
      containers:
        - name: web
          image: {{ required "image is required" .Values.image }}
          resources:
            limits: {cpu: 1000m}
          {{- if .Values.env }}
          env:
            - name: TOKEN
              value: Bearer {{ .Values.password }}
          {{- end }}
