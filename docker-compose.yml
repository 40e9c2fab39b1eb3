# A Belay cluster on one machine. docs/cluster.md says how to use it.
name: belay

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.31.0
  entrypoint: [/bin/sh, -ec]
  restart: on-failure:10

services:
  postgres:
    image: postgres:16.10
    environment:
      POSTGRES_USER: belay
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?Choose a password of letters and digits}
    ports: ['127.0.0.1:5432:5432']
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, belay]
      interval: 2s
      retries: 30
    restart: unless-stopped

  temporal-schema:
    <<: *temporal-tools
    environment:
      SQL_PASSWORD: *password
    command:
      - |
        prepare() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u belay --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d /etc/temporal/schema/postgresql/v12/$$2/versioned
        }
        prepare temporal temporal
        prepare temporal_visibility visibility
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: belay
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/belay.yaml
    configs:
      - { source: temporal, target: /etc/temporal/belay.yaml }
    ports: ['127.0.0.1:7233:7233']
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 2s
      retries: 60
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    restart: unless-stopped

  temporal-namespace:
    <<: *temporal-tools
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - |
        temporal operator namespace describe -n default || temporal operator namespace create -n default --retention 720h
        until temporal operator search-attribute list; do sleep 1; done
        temporal operator search-attribute create --name BelayState --type Keyword --name BelayRepo --type Keyword \
          --name BelayRoot --type Keyword --name BelayCost --type Double
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:8233:8080']
    depends_on:
      temporal: { condition: service_healthy }
    restart: unless-stopped

  worker:
    build: .
    command: [worker]
    init: true
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      BELAY_STORE_URL: postgres://belay:${POSTGRES_PASSWORD}@postgres:5432/belay
      BELAY_METRICS_ADDRESS: 0.0.0.0:9464
      BELAY_DRAIN_TIME: 20s
      # These are passed on from your shell, where they are set.
      BELAY_MODEL:
      ANTHROPIC_API_KEY:
      ANTHROPIC_AUTH_TOKEN:
      ANTHROPIC_BASE_URL:
      ANTHROPIC_WORKSPACE_ID:
      ANTHROPIC_CUSTOM_HEADERS:
      GH_TOKEN:
      GITEA_TOKEN:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      ANTHROPIC_BEDROCK_BASE_URL:
      AWS_REGION:
      AWS_DEFAULT_REGION:
      AWS_BEARER_TOKEN_BEDROCK:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      ANTHROPIC_VERTEX_BASE_URL:
      ANTHROPIC_VERTEX_PROJECT_ID:
      GOOGLE_CLOUD_PROJECT:
      CLOUD_ML_REGION:
      ANTHROPIC_FOUNDRY_BASE_URL:
      ANTHROPIC_FOUNDRY_RESOURCE:
      ANTHROPIC_FOUNDRY_API_KEY:
      AZURE_TENANT_ID:
      AZURE_CLIENT_ID:
      AZURE_CLIENT_SECRET:
      BELAY_TASK_QUEUE:
      BELAY_HOST_TIMEOUT:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
      OTEL_EXPORTER_OTLP_HEADERS:
      # These name files, or profiles in them, which you have to mount too.
      AWS_PROFILE:
      AWS_CONFIG_FILE:
      AWS_SHARED_CREDENTIALS_FILE:
      GOOGLE_APPLICATION_CREDENTIALS:
    # Bubblewrap needs user namespaces and a /proc of its own, which Docker's default profiles refuse.
    # An Ubuntu 24.04 host also needs kernel.apparmor_restrict_unprivileged_userns=0.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    cap_drop: [ALL]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/metrics')"]
      interval: 15s
    stop_grace_period: 30s
    depends_on:
      temporal-namespace: { condition: service_completed_successfully }
    restart: unless-stopped

configs:
  temporal:
    content: |
      history.transferProcessorMaxPollRPS: [{ value: 2000 }]
      system.enableActivityEagerExecution: [{ value: true }]

volumes:
  postgres:
