# Temporal on PostgreSQL, its Web UI and one kept worker. Set these in .env, beside this file:
#   POSTGRES_PASSWORD    letters and digits; the database keeps the first one that it is given
#   KEPT_REPOSITORIES    the folder of your repositories, which the worker sees as /repos
#   KEPT_AGENT_PACKAGES  optional: the npm packages of agent CLIs, separated by spaces
#   KEPT_USER_ID         optional: your `id -u`, if it is not 1000
# Temporal and the Web UI have no login, so every port is published on loopback only.
name: kept

services:
  postgres:
    image: postgres:16.15-alpine3.24
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?choose one and put it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on the socket too early.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 5s
      start_period: 1m

  schema:
    # Its version has to be the server's.
    image: temporalio/admin-tools:1.31.0
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *password
    volumes:
      - ./docker/schema.sh:/schema.sh:ro
    command: [sh, /schema.sh]

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic-config.yaml
    volumes:
      - ./docker/dynamic-config.yaml:/etc/temporal/dynamic-config.yaml:ro
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      # The image has BusyBox, but no Temporal CLI.
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 5s
      start_period: 1m

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: kept
    ports:
      - 127.0.0.1:8080:8080
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/healthz']
      interval: 10s
      start_period: 30s

  worker:
    build:
      context: .
      args:
        AGENT_PACKAGES: ${KEPT_AGENT_PACKAGES:-}
        USER_ID: ${KEPT_USER_ID:-1000}
    command: [kept, worker, --metrics, '0.0.0.0:9464']
    restart: unless-stopped
    # kept takes up to 20 s to stop, and Docker would kill it after 10.
    stop_grace_period: 30s
    depends_on:
      temporal: { condition: service_healthy }
    volumes:
      # The whole home folder, so that git's identity and the agents' logins last as KEPT_HOME does.
      - home:/home/node
      - ./docker/config.yaml:/home/node/.kept/config.yaml:ro
      - type: bind
        source: ${KEPT_REPOSITORIES:?name the folder of your repositories in .env}
        target: /repos
    ports:
      - 127.0.0.1:9464:9464
    healthcheck:
      test: [CMD-SHELL, 'kept status --json | grep -q ''"running": true''']
      interval: 30s
      start_period: 1m

volumes:
  database:
  home:
