# No secret has a default: `sh docker/new-secrets.sh` writes random ones to .env. See doc/deploy.md.
name: duely

x-image: &image
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

# Services wait for what they need by themselves, so `depends_on` only orders their stopping.
# `down` and `stop` end a store after the services that use it, so the outcomes of their last calls are recorded.
# An upgrade goes the other way, so the others go on working while the runner finishes a long call.
x-started: &started {condition: service_started}
# With `restart`, an upgrade that replaces Postgres stops these services first.
x-postgres: &postgres
  postgres: {condition: service_started, restart: true}

x-service: &service
  <<: *image
  # Keep it above the longest job timeout, so that a call in flight can finish.
  stop_grace_period: ${STOP_GRACE:-2m}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/readyz')"]
    interval: 10s
    timeout: 5s
    start_period: 2m

x-secrets: &secrets
  DUELY_INTERNAL_TOKEN: ${DUELY_INTERNAL_TOKEN:?run sh docker/new-secrets.sh}
  DUELY_SECRET_KEY: ${DUELY_SECRET_KEY:?run sh docker/new-secrets.sh}
  DUELY_LOST_SECRET_KEYS: ${DUELY_LOST_SECRET_KEYS:-}

x-bus: &bus
  DUELY_KAFKA_BOOTSTRAP: kafka:9092
  DUELY_KAFKA_SECURITY_PROTOCOL: SASL_PLAINTEXT
  DUELY_KAFKA_SASL_MECHANISM: PLAIN
  DUELY_KAFKA_USERNAME: duely
  # A .env from release 0.1.0 has no KAFKA_PASSWORD. Each of Kafka's clients holds the internal token anyway.
  DUELY_KAFKA_PASSWORD: ${KAFKA_PASSWORD:-${DUELY_INTERNAL_TOKEN}}

services:
  gateway:
    <<: *service
    depends_on: {<<: *postgres, runner: *started, notifier: *started, batch: *started}
    command: [serve, gateway, --host, all, --port, "8080"]
    environment:
      <<: *secrets
      DUELY_DATABASE_URL: postgresql://duely_gateway:${GATEWAY_PASSWORD:?run sh docker/new-secrets.sh}@postgres:5432/duely_gateway
      DUELY_ADMIN_TOKEN: ${DUELY_ADMIN_TOKEN:?run sh docker/new-secrets.sh}
      DUELY_SCHEDULER_URL: http://scheduler:8080
      DUELY_RUNNER_URL: http://runner:8080
      DUELY_NOTIFIER_URL: http://notifier:8080
      DUELY_BATCH_URL: http://batch:8080
    ports: ["${GATEWAY_ADDRESS:-127.0.0.1:8080}:8080"]

  scheduler:
    <<: *service
    depends_on: {<<: *postgres, kafka: *started, runner: *started, notifier: *started, batch: *started}
    command: [serve, scheduler, --host, all, --port, "8080"]
    environment:
      <<: [*secrets, *bus]
      DUELY_DATABASE_URL: postgresql://duely_scheduler:${SCHEDULER_PASSWORD:?run sh docker/new-secrets.sh}@postgres:5432/duely_scheduler
      DUELY_RUNNER_URL: http://runner:8080
      DUELY_TICKER: ${DUELY_TICKER:-true}

  runner:
    <<: *service
    depends_on: {<<: *postgres, kafka: *started}
    command: [serve, runner, --host, all, --port, "8080"]
    environment:
      <<: [*secrets, *bus]
      DUELY_DATABASE_URL: postgresql://duely_runner:${RUNNER_PASSWORD:?run sh docker/new-secrets.sh}@postgres:5432/duely_runner
      DUELY_EGRESS_ALLOW: ${DUELY_EGRESS_ALLOW:-}
      DUELY_HANDLERS: ${DUELY_HANDLERS:-}

  notifier:
    <<: *service
    depends_on: {<<: *postgres, kafka: *started, runner: *started}
    command: [serve, notifier, --host, all, --port, "8080"]
    environment:
      <<: [*secrets, *bus]
      DUELY_DATABASE_URL: postgresql://duely_notifier:${NOTIFIER_PASSWORD:?run sh docker/new-secrets.sh}@postgres:5432/duely_notifier
      DUELY_RUNNER_URL: http://runner:8080
      DUELY_EGRESS_ALLOW: ${DUELY_EGRESS_ALLOW:-}
      DUELY_HANDLERS: ${DUELY_HANDLERS:-}
      DUELY_PUBLIC_URL: ${DUELY_PUBLIC_URL:-http://127.0.0.1:8080}
      DUELY_SMTP_URL: ${DUELY_SMTP_URL:-}
      DUELY_SMTP_FROM: ${DUELY_SMTP_FROM:-}

  batch:
    <<: *service
    depends_on: {<<: *postgres, kafka: *started, s3: *started, runner: *started}
    command: [serve, batch, --host, all, --port, "8080"]
    environment:
      <<: [*secrets, *bus]
      DUELY_DATABASE_URL: postgresql://duely_batch:${BATCH_PASSWORD:?run sh docker/new-secrets.sh}@postgres:5432/duely_batch
      DUELY_RUNNER_URL: http://runner:8080
      # SeaweedFS makes the bucket at the first write.
      DUELY_OBJECT_STORE: s3://duely
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_ALLOW_HTTP: "true"
      AWS_ACCESS_KEY_ID: duely
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run sh docker/new-secrets.sh}

  timer:
    <<: *image
    depends_on: [scheduler]
    entrypoint: [sh, -c]
    command: ["while :; do timeout 55 duely tick; sleep $$((60 - $$(date +%s) % 60)); done"]
    environment:
      DUELY_SCHEDULER_URL: http://scheduler:8080
      DUELY_INTERNAL_TOKEN: ${DUELY_INTERNAL_TOKEN:?run sh docker/new-secrets.sh}

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run sh docker/new-secrets.sh}
      GATEWAY_PASSWORD: ${GATEWAY_PASSWORD:?run sh docker/new-secrets.sh}
      SCHEDULER_PASSWORD: ${SCHEDULER_PASSWORD:?run sh docker/new-secrets.sh}
      RUNNER_PASSWORD: ${RUNNER_PASSWORD:?run sh docker/new-secrets.sh}
      NOTIFIER_PASSWORD: ${NOTIFIER_PASSWORD:?run sh docker/new-secrets.sh}
      BATCH_PASSWORD: ${BATCH_PASSWORD:?run sh docker/new-secrets.sh}
    volumes:
      - postgres:/var/lib/postgresql
      - ./charts/duely/files/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      start_period: 1m

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    # One property set here discards all of the image's defaults.
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      # Only CLIENTS can be reached from outside the container. LOCAL is for the broker itself, and for `docker compose exec`.
      KAFKA_LISTENERS: CLIENTS://:9092,CONTROLLER://127.0.0.1:9093,LOCAL://127.0.0.1:9094
      KAFKA_ADVERTISED_LISTENERS: CLIENTS://kafka:9092,LOCAL://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENTS:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT,LOCAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: LOCAL
      KAFKA_LISTENER_NAME_CLIENTS_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_LISTENER_NAME_CLIENTS_PLAIN_SASL_JAAS_CONFIG: >-
        org.apache.kafka.common.security.plain.PlainLoginModule required
        user_duely="${KAFKA_PASSWORD:-${DUELY_INTERNAL_TOKEN}}";
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      # With no second copy, a message must be on disk before the outbox forgets it.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
      # A size limit would drop unread orders, so the log is kept small instead. Only a closed segment can expire.
      KAFKA_COMPRESSION_TYPE: gzip
      KAFKA_LOG_ROLL_HOURS: "24"
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/9092"]
      interval: 10s
      start_period: 2m

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # SeaweedFS does not sync before it answers. The attribute S makes the kernel sync each write, and new files inherit it.
    entrypoint: [sh, -c, 'chattr -R +S /data; exec /entrypoint.sh "$$@"', sh]
    # Only the S3 port asks for credentials, so the others stay on loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=1000
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: duely
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run sh docker/new-secrets.sh}
    volumes: ["s3:/data"]
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 10s
      start_period: 1m

volumes:
  postgres:
  kafka:
  s3:
