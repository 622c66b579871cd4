{{- if .Values.serviceMonitor.enabled }}
{{- range $name := splitList " " (include "duely.services" .) }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- $metadata := include "duely.metadata" (list $ $name) | fromYaml }}
  {{- mergeOverwrite $metadata (dict "labels" $.Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "duely.selector" (list $ $name) | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ quote $.Values.serviceMonitor.interval }}
      {{- if eq $name "gateway" }}
      authorization:
        credentials: {name: {{ include "duely.tokensSecret" $ | quote }}, key: metrics-token}
      {{- end }}
{{- end }}
{{- end }}
