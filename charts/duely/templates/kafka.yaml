{{- if .Values.kafka.bundled }}
{{- $name := include "duely.name" (list . "kafka") }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "duely.metadata" (list . "kafka") | nindent 2 }}
data:
  # The log is in a subfolder, because Kafka refuses a volume's lost+found.
  server.properties: |
    process.roles=broker,controller
    node.id=1
    listeners=PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
    advertised.listeners=PLAINTEXT://{{ $name }}:9092
    listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
    controller.listener.names=CONTROLLER
    controller.quorum.bootstrap.servers=127.0.0.1:9093
    log.dirs=/var/lib/kafka/data/log
    auto.create.topics.enable=false
    offsets.topic.replication.factor=1
    transaction.state.log.replication.factor=1
    transaction.state.log.min.isr=1
    # With no second copy, a message must be on disk before the outbox forgets it.
    log.flush.interval.messages=1
---
{{ include "duely.store" (list . "kafka" 9092 1000) }}
      # Kafka's own scripts, because the image's entry point writes to the root filesystem.
      initContainers:
        - name: format
          image: {{ quote .Values.kafka.image }}
          {{- include "duely.confined" false | nindent 10 }}
          command: [/opt/kafka/bin/kafka-storage.sh]
          args:
            - format
            - --standalone
            - --ignore-formatted
            - --cluster-id=ZHVlbHktb25lLWJyb2tlcg
            - --config=/mnt/shared/config/server.properties
          env:
            - {name: LOG_DIR, value: /tmp}
          resources: {{ toJson .Values.kafka.resources }}
          volumeMounts: &mounts
            - {name: data, mountPath: /var/lib/kafka/data}
            - {name: config, mountPath: /mnt/shared/config}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: kafka
          image: {{ quote .Values.kafka.image }}
          {{- include "duely.confined" false | nindent 10 }}
          command: [/opt/kafka/bin/kafka-server-start.sh]
          args: [/mnt/shared/config/server.properties]
          ports:
            - {name: kafka, containerPort: 9092}
          env:
            - {name: LOG_DIR, value: /tmp}
            - {name: KAFKA_HEAP_OPTS, value: -XX:MaxRAMPercentage=50}
          resources: {{ toJson .Values.kafka.resources }}
          readinessProbe:
            tcpSocket: {port: kafka}
            periodSeconds: 5
          volumeMounts: *mounts
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        - {name: tmp, emptyDir: {}}
{{- end }}
