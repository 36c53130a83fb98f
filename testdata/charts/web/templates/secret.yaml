{{- if or .Values.password .Values.generate }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-login
stringData:
  password: {{ .Values.password | default (randAlphaNum 16) | quote }}
{{- end }}
{{- if .Values.dsn }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  dsn: postgres://web:{{ .Values.password }}@db/web
{{- end }}
