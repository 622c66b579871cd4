{{- if .Values.tick.enabled }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "duely.metadata" (list . "tick") | nindent 2 }}
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      activeDeadlineSeconds: {{ .Values.tick.deadlineSeconds }}
      backoffLimit: 2
      template:
        metadata:
          labels:
            {{- include "duely.selector" (list . "tick") | nindent 12 }}
        spec:
          {{- include "duely.pod" (list . 10001) | nindent 10 }}
          restartPolicy: OnFailure
          terminationGracePeriodSeconds: 5
          containers:
            - name: tick
              {{- include "duely.image" . | nindent 14 }}
              {{- include "duely.confined" .Values.dev.sourceSync | nindent 14 }}
              args: [tick]
              env:
                {{- include "duely.urlEnv" (list . "scheduler") | nindent 16 }}
                {{- include "duely.secretEnv" (list "DUELY_INTERNAL_TOKEN" (include "duely.tokensSecret" .) "internal-token") | nindent 16 }}
              resources: {{ toJson .Values.tick.resources }}
{{- end }}
