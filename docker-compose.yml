# docker compose --profile demo up --build    simulated disputes; needs no keys
# docker compose up --build --detach          your node, with ./tregua.toml and ./tregua.key
# docker compose up --detach --no-recreate --scale classifier=4
# docker compose --profile backup up --detach  also a backup each day, in ./backups
#
# It needs Compose 2.20 or newer. See docs/deploying.md.

x-confined: &confined
  read_only: true
  user: "65532:65532"
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-role: &role
  <<: *confined
  image: ${TREGUA_IMAGE:-tregua:local}
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on: &servers
    nats: { condition: service_healthy }
    simulator: { condition: service_healthy, required: false }

x-with-database: &with-database
  <<: *servers
  postgres: { condition: service_healthy }

x-environment: &environment
  TREGUA_NATS_URL_FILE: /run/secrets/nats-url
  TREGUA_LOG: ${TREGUA_LOG:-}
  TREGUA_LOG_FORMAT: ${TREGUA_LOG_FORMAT:-json}
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318

x-with-key: &with-key
  <<: *environment
  TREGUA_PRIVATE_KEY_FILE: /run/key/tregua.key

x-with-model: &with-model
  <<: *environment
  ANTHROPIC_API_KEY:
  OPENAI_API_KEY:
  TREGUA_JUDGE_API_KEY:
  TYPESAFE_API_KEY:

services:
  ingest:
    <<: *role
    command: run --role ingest --listen 0.0.0.0:8480
    environment: *with-key
    volumes: ["config:/etc/tregua:ro", "ingest-secrets:/run/secrets:ro", "key:/run/key:ro"]

  session:
    <<: *role
    command: run --role session --listen 0.0.0.0:8480
    depends_on: *with-database
    environment:
      <<: *environment
      TREGUA_DATABASE_URL_FILE: /run/secrets/database-url
      TREGUA_TELEGRAM_TOKEN:
      TREGUA_NTFY_URL:
      TREGUA_NTFY_TOKEN:
      TREGUA_WEBHOOK_URL:
      TREGUA_WEBHOOK_TOKEN:
    networks: [default, database]
    volumes: ["config:/etc/tregua:ro", "session-secrets:/run/secrets:ro"]

  classifier:
    <<: *role
    command: run --role classifier --listen 0.0.0.0:8480
    environment: *with-model
    volumes: ["config:/etc/tregua:ro", "classifier-secrets:/run/secrets:ro"]

  reply-gate:
    <<: *role
    command: run --role reply-gate --listen 0.0.0.0:8480
    environment: *with-model
    volumes: ["config:/etc/tregua:ro", "reply-gate-secrets:/run/secrets:ro"]

  writer:
    <<: *role
    command: run --role writer --listen 0.0.0.0:8480
    environment: *with-model
    volumes: ["config:/etc/tregua:ro", "writer-secrets:/run/secrets:ro"]

  reader:
    <<: *role
    command: run --role reader --listen 0.0.0.0:8480
    environment: *environment
    networks: [reader]
    volumes: ["config:/etc/tregua:ro", "reader-secrets:/run/secrets:ro"]

  sender:
    <<: *role
    command: run --role sender --listen 0.0.0.0:8480
    environment: *with-key
    volumes: ["config:/etc/tregua:ro", "sender-secrets:/run/secrets:ro", "key:/run/key:ro"]

  console:
    <<: *role
    command: run --role console --listen 0.0.0.0:8480
    depends_on: *with-database
    environment:
      <<: *environment
      TREGUA_CONSOLE_TOKEN_FILE: /run/secrets/console-token
      TREGUA_DATABASE_URL_FILE: /run/secrets/database-url
    networks: [default, database]
    ports: ["127.0.0.1:${TREGUA_CONSOLE_PORT:-8480}:8480"]
    volumes: ["config:/etc/tregua:ro", "console-secrets:/run/secrets:ro"]

  # For one command, such as: docker compose run --rm -T database backup - >tregua.dump
  database: &database
    <<: *confined
    profiles: [database]
    image: ${TREGUA_IMAGE:-tregua:local}
    pull_policy: never
    command: --help
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      TREGUA_DATABASE_URL_FILE: /run/secrets/database-url
    healthcheck: { disable: true }
    # Docker would keep a copy of a backup that goes to standard output.
    logging: { driver: none }
    networks: [database]
    volumes: ["config:/etc/tregua:ro", "session-secrets:/run/secrets:ro"]

  # After a failure it exits, and Docker starts it again.
  backup:
    <<: *database
    profiles: [backup]
    entrypoint: [bash, -ec]
    command:
      - >-
        trap exit TERM; while :; do tregua backup --dir /backups --keep ${TREGUA_BACKUP_KEEP:-14};
        sleep ${TREGUA_BACKUP_EVERY:-1d} & wait $$!; done
    depends_on:
      backup-folder: { condition: service_completed_successfully }
      postgres: { condition: service_healthy }
    logging: {}
    restart: unless-stopped
    volumes:
      - config:/etc/tregua:ro
      - session-secrets:/run/secrets:ro
      - &backups ${TREGUA_BACKUP_DIR:-./backups}:/backups

  # The backups are in a folder of the host, so that they outlive `down --volumes`.
  backup-folder:
    profiles: [backup]
    image: ${TREGUA_IMAGE:-tregua:local}
    pull_policy: never
    user: root
    entrypoint: [chown, "65532", /backups]
    healthcheck: { disable: true }
    network_mode: none
    volumes: [*backups]

  simulator:
    <<: *confined
    profiles: [demo]
    image: ${TREGUA_IMAGE:-tregua:local}
    pull_policy: never
    command: >-
      simulate --listen 0.0.0.0:7000 --url ws://simulator:7000 --every ${TREGUA_DEMO_EVERY:-5s}
      --config /etc/tregua/tregua.toml --key /run/key/tregua.key
    depends_on:
      prepare: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7000"]
    stop_grace_period: 30s
    volumes: ["config:/etc/tregua", "key:/run/key"]

  # Everything else waits for this service, so it is the one that builds the image.
  prepare:
    image: ${TREGUA_IMAGE:-tregua:local}
    build:
      context: .
      args: [BUILDER_IMAGE, RUNTIME_IMAGE, POSTGRES_CLIENT_SUITES]
    user: root
    entrypoint: [bash, /prepare.sh]
    healthcheck: { disable: true }
    network_mode: none
    volumes:
      - ./deploy/compose/prepare.sh:/prepare.sh:ro
      - ${TREGUA_SETTINGS_DIR:-.}:/settings:ro
      - config:/volumes/config
      - key:/volumes/key
      - ingest-secrets:/volumes/ingest
      - session-secrets:/volumes/session
      - classifier-secrets:/volumes/classifier
      - reply-gate-secrets:/volumes/reply-gate
      - writer-secrets:/volumes/writer
      - reader-secrets:/volumes/reader
      - sender-secrets:/volumes/sender
      - console-secrets:/volumes/console
      - nats-secrets:/volumes/nats
      - nats-data:/volumes/nats-data
      - postgres-secrets:/volumes/postgres

  nats:
    <<: *confined
    image: ${NATS_IMAGE:-nats:2.11-alpine}
    entrypoint: [sh, -c, ". /run/secrets/passwords && exec nats-server --config /etc/nats/nats.conf"]
    depends_on:
      prepare: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s
      start_period: 60s
    networks: [default, reader]
    restart: unless-stopped
    volumes:
      - ./deploy/helm/tregua/files/nats.conf:/etc/nats/nats.conf:ro
      - ./deploy/helm/tregua/files/nats-users.conf:/etc/nats/nats-users.conf:ro
      - nats-secrets:/run/secrets:ro
      - nats-data:/data

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17-bookworm}
    depends_on:
      prepare: { condition: service_completed_successfully }
    environment:
      POSTGRES_PASSWORD_FILE: /run/secrets/admin-password
    healthcheck:
      # Over TCP, as the server that runs the first-time script listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      start_period: 60s
    networks: [database]
    restart: unless-stopped
    volumes:
      - ./deploy/helm/tregua/files/postgres-users.sql:/docker-entrypoint-initdb.d/users.sql:ro
      - postgres-secrets:/run/secrets:ro
      - postgres-data:/var/lib/postgresql/data

  # It keeps traces in memory.
  jaeger:
    image: ${JAEGER_IMAGE:-jaegertracing/jaeger:2.11.0}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:16686/"]
      interval: 5s
      start_period: 60s
    networks: [default, reader]
    ports: ["127.0.0.1:${JAEGER_PORT:-16686}:16686"]
    restart: unless-stopped

networks:
  database: { internal: true }
  # The reader opens the parties' files, so it has no way out.
  reader: { internal: true }

volumes:
  config:
  key:
  ingest-secrets:
  session-secrets:
  classifier-secrets:
  reply-gate-secrets:
  writer-secrets:
  reader-secrets:
  sender-secrets:
  console-secrets:
  nats-secrets:
  nats-data:
  postgres-secrets:
  postgres-data:
