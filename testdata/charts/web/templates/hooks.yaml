{{- if .Values.hooks }}
{{- range $name, $events := dict "setup" "pre-install" "migrate" "post-install,pre-upgrade" "reindex" "post-upgrade" "cleanup" "pre-delete" "smoke" "test" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: {{ $events }}
spec:
  ttlSecondsAfterFinished: 60
  template:
    spec:
      containers:
        - name: job
          image: {{ $.Values.image }}
{{- end }}
{{- end }}
