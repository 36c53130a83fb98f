apiVersion: v1
kind: ConfigMap
metadata: {name: page}
data:
  title: {{ required "title is required" .Values.title }}
