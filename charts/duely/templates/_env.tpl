{{/* Takes a variable, a Secret and a key. */}}
{{- define "duely.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}
{{- end }}

{{- define "duely.urlEnv" -}}
- {name: DUELY_{{ upper (last .) }}_URL, value: "http://{{ include "duely.name" . }}:8080"}
{{- end }}

{{/* The Secret with a store's credentials. */}}
{{- define "duely.storeSecret" -}}
{{- $store := get (first .).Values (last .) }}
{{- ternary (include "duely.name" (list (first .) "generated")) $store.existingSecret $store.bundled }}
{{- end }}

{{- define "duely.env" -}}
{{- $root := first . }}
{{- $name := last . }}
{{- $values := $root.Values }}
{{- $tokens := include "duely.tokensSecret" $root }}
{{- $databases := include "duely.storeSecret" (list $root "postgres") | required "postgres.existingSecret: needed unless postgres.bundled" -}}
- {name: DUELY_LOG_LEVEL, value: {{ $values.logLevel }}}
- {name: DUELY_RETENTION, value: {{ quote $values.retention }}}
- {name: DUELY_AUDIT_RETENTION, value: {{ $values.auditRetention | default "P400D" | quote }}}
{{ include "duely.secretEnv" (list "DUELY_DATABASE_URL" $databases (printf "%s-database-url" $name)) }}
{{- if $values.postgres.caSecret }}
- {name: PGSSLROOTCERT, value: /etc/duely/postgres/ca.crt}
- {name: PGSSLMODE, value: verify-full}
{{- end }}
{{ include "duely.secretEnv" (list "DUELY_INTERNAL_TOKEN" $tokens "internal-token") }}
{{ include "duely.secretEnv" (list "DUELY_SECRET_KEY" $tokens "secret-key") }}
{{- with $values.lostSecretKeys }}
- {name: DUELY_LOST_SECRET_KEYS, value: {{ join "," . | quote }}}
{{- end }}
{{- with $values.restored }}
- {name: DUELY_RESTORED, value: {{ quote . }}}
{{- end }}
{{- with $values.tracing.otlpEndpoint }}
- {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }}}
- {name: DUELY_TRACE_SAMPLE, value: {{ quote $values.tracing.sample }}}
{{- end }}
{{- if ne $name "runner" }}
{{ include "duely.urlEnv" (list $root "runner") }}
{{- end }}
{{- if eq $name "gateway" }}
{{ include "duely.secretEnv" (list "DUELY_ADMIN_TOKEN" $tokens "admin-token") }}
{{ include "duely.secretEnv" (list "DUELY_METRICS_TOKEN" $tokens "metrics-token") }}
{{- range list "scheduler" "notifier" "batch" }}
{{ include "duely.urlEnv" (list $root .) }}
{{- end }}
{{- else }}
{{ include "duely.kafkaEnv" $root }}
{{- end }}
{{- if eq $name "scheduler" }}
- {name: DUELY_TICKER, value: {{ quote $values.scheduler.ticker }}}
{{- end }}
{{- if and $values.jobMetrics (has $name (list "runner" "scheduler")) }}
- {name: DUELY_JOB_METRICS, value: "true"}
{{- end }}
{{- if eq $name "runner" }}
- {name: DUELY_RUNNER_SLOTS, value: {{ int $values.runner.slots | quote }}}
{{- end }}
{{- if and $values.handlers (has $name (list "runner" "notifier")) }}
- {name: DUELY_HANDLERS, value: {{ join "," $values.handlers | quote }}}
{{- end }}
{{- if and (eq $name "notifier") (or $values.smtp.existingSecret $values.smtp.from) }}
{{ include "duely.secretEnv" (list "DUELY_SMTP_URL" (required "smtp.existingSecret: needed with smtp.from" $values.smtp.existingSecret) "smtp-url") }}
- {name: DUELY_SMTP_FROM, value: {{ required "smtp.from: needed with smtp.existingSecret" $values.smtp.from | quote }}}
{{- end }}
{{- if and (eq $name "notifier") (or $values.publicUrl $values.ingress.enabled) }}
{{- $ofIngress := printf "%s://%s" (ternary "http" "https" (empty $values.ingress.tlsSecret)) $values.ingress.host }}
- {name: DUELY_PUBLIC_URL, value: {{ $values.publicUrl | default $ofIngress | quote }}}
{{- end }}
{{- if and $values.egressAllow (has $name (list "runner" "notifier")) }}
- {name: DUELY_EGRESS_ALLOW, value: {{ join "," $values.egressAllow | quote }}}
{{- end }}
{{- if eq $name "batch" }}
{{ include "duely.s3Env" $root }}
{{- end }}
{{- end }}

{{- define "duely.kafkaEnv" -}}
{{- $own := printf "%s:9092" (include "duely.name" (list . "kafka")) }}
{{- $secret := include "duely.storeSecret" (list . "kafka") }}
{{- with .Values.kafka -}}
- {name: DUELY_KAFKA_BOOTSTRAP, value: {{ ternary $own (join "," .bootstrap) .bundled | required "kafka.bootstrap: needed unless kafka.bundled" | quote }}}
- {name: DUELY_KAFKA_TOPIC_PREFIX, value: {{ quote .topicPrefix }}}
- {name: DUELY_KAFKA_PARTITIONS, value: {{ quote .partitions }}}
{{- with .replication }}
- {name: DUELY_KAFKA_REPLICATION, value: {{ quote . }}}
{{- end }}
{{- with .minInsyncReplicas }}
- {name: DUELY_KAFKA_MIN_INSYNC_REPLICAS, value: {{ quote . }}}
{{- end }}
- {name: DUELY_KAFKA_SECURITY_PROTOCOL, value: {{ ternary "SASL_PLAINTEXT" .securityProtocol .bundled }}}
{{- if .bundled }}
- {name: DUELY_KAFKA_SASL_MECHANISM, value: PLAIN}
- {name: DUELY_KAFKA_USERNAME, value: duely}
{{ include "duely.secretEnv" (list "DUELY_KAFKA_PASSWORD" $secret "kafka-password") }}
{{- else if contains "SASL" .securityProtocol }}
- {name: DUELY_KAFKA_SASL_MECHANISM, value: {{ .saslMechanism }}}
{{ include "duely.secretEnv" (list "DUELY_KAFKA_USERNAME" (required "kafka.existingSecret: needed for SASL" $secret) "username") }}
{{ include "duely.secretEnv" (list "DUELY_KAFKA_PASSWORD" $secret "password") }}
{{- end }}
{{- if .caSecret }}
- {name: DUELY_KAFKA_CA_FILE, value: /etc/duely/kafka/ca.crt}
{{- end }}
{{- end }}
{{- end }}

{{- define "duely.s3Env" -}}
{{- $s3 := .Values.s3 -}}
- {name: DUELY_OBJECT_STORE, value: {{ printf "s3://%s/%s" $s3.bucket $s3.prefix | trimSuffix "/" | quote }}}
- {name: AWS_REGION, value: {{ quote $s3.region }}}
{{- with ternary (printf "http://%s:8333" (include "duely.name" (list . "s3"))) $s3.endpoint $s3.bundled }}
- {name: AWS_ENDPOINT_URL, value: {{ quote . }}}
- {name: AWS_ALLOW_HTTP, value: {{ hasPrefix "http:" . | quote }}}
{{- end }}
{{- if $s3.caSecret }}
- {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/duely/s3"}
{{- end }}
{{- with include "duely.storeSecret" (list . "s3") }}
{{ include "duely.s3Keys" . }}
{{- end }}
{{- end }}

{{- define "duely.s3Keys" -}}
{{ include "duely.secretEnv" (list "AWS_ACCESS_KEY_ID" . "s3-access-key-id") }}
{{ include "duely.secretEnv" (list "AWS_SECRET_ACCESS_KEY" . "s3-secret-access-key") }}
{{- end }}
