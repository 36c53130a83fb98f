apiVersion: example.com/v1
kind: Echo
metadata:
  name: {{ .Release.Name }}
namespace: {{ .Release.Namespace }}
version: {{ .Chart.Version | quote }}
kube: {{ .Capabilities.KubeVersion.Version }}
values: {{ toJson .Values }}
