{{- $gauges := dict "runner" "duely_runs_waiting" "notifier" "duely_deliveries_waiting" }}
{{- range $name := splitList " " (include "duely.services" .) }}
{{- $it := list $ $name }}
{{- with (get $.Values $name).autoscaling }}
{{- if .enabled }}
{{- if gt (int .minReplicas) (int .maxReplicas) }}
{{- fail (printf "%s.autoscaling.minReplicas: may not be above maxReplicas" $name) }}
{{- end }}
---
{{- if and $.Values.keda.prometheusUrl (hasKey $gauges $name) }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "duely.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ include "duely.name" $it }}}
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote $.Values.keda.prometheusUrl }}
        # Every replica reports the same total.
        query: max({{ get $gauges $name }}{namespace="{{ $.Release.Namespace }}",service="{{ include "duely.name" $it }}"})
        threshold: {{ int .waitingPerReplica | quote }}
    - type: cpu
      metricType: Utilization
      metadata: {value: {{ quote .cpuPercent }}}
{{- else }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "duely.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "duely.name" $it }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .cpuPercent }}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
