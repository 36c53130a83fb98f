{{- define "labels" -}}
app: web
helm.sh/chart: web-{{ .Chart.Version | replace "+" "_" }}
{{- end }}
