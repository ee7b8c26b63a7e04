# Dagster and MLflow on PostgreSQL and, with COMPOSE_PROFILES=cluster, Celery workers. See docs/deployment.md.
name: aml

x-locked-down: &locked-down
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [inside]

x-environment: &environment
  AML_HOME: ${AML_HOME:?Set AML_HOME in .env to the absolute path of the home}
  AML_DAGSTER_DATABASE: postgresql+psycopg2://aml@postgres:5432/dagster
  AML_MLFLOW_URI: http://mlflow:5000
  AML_BROKER: ${COMPOSE_PROFILES:+redis://:${AML_REDIS_PASSWORD}@redis:6379/0}
  PGPASSWORD: ${AML_POSTGRES_PASSWORD:?Set AML_POSTGRES_PASSWORD in .env}

x-health: &health
  interval: 60s
  timeout: 30s
  start_period: 120s
  start_interval: 5s

x-aml: &aml
  <<: *locked-down
  image: aml-pipeline
  pull_policy: never
  init: true
  user: ${AML_USER:?Set AML_USER in .env to the uid and gid that own the home, such as 1000:1000}
  environment: *environment
  tmpfs: [/tmp]
  volumes:
    # At the host's own path, so that catalog.duckdb opens there too.
    - type: bind
      source: ${AML_HOME}
      target: ${AML_HOME}
      bind: { create_host_path: false }
    # share_with_group names a group of the host.
    - /etc/group:/etc/group:ro
  depends_on:
    postgres: { condition: service_healthy }
    mlflow: { condition: service_healthy }

services:
  postgres:
    <<: *locked-down
    image: postgres:15-bookworm
    user: postgres
    environment:
      POSTGRES_USER: aml
      POSTGRES_PASSWORD: ${AML_POSTGRES_PASSWORD}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *health
      # Over the network: while it makes the databases, it answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, aml, --dbname, dagster]

  mlflow:
    <<: *aml
    build:
      context: .
      args: { PYTHON_VERSION: "${AML_PYTHON:-3.11}" }
    command: [aml, serve, mlflow]
    environment:
      <<: *environment
      AML_MLFLOW_DATABASE: postgresql+psycopg2://aml@postgres:5432/mlflow
      AML_HOST: 0.0.0.0
      AML_PORT: 5000
    networks: [inside, published]
    ports: ["127.0.0.1:${AML_MLFLOW_PORT:-5000}:5000"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, aml, serve, mlflow, --check]

  dagster:
    <<: *aml
    command: [aml, serve, dagster]
    environment:
      <<: *environment
      AML_HOST: 0.0.0.0
      AML_PORT: 3000
    networks: [inside, published]
    ports: ["127.0.0.1:${AML_DAGSTER_PORT:-3000}:3000"]
    healthcheck:
      <<: *health
      test: [CMD, aml, serve, dagster, --check]

  daemon:
    <<: *aml
    command: [aml, serve, daemon]
    healthcheck:
      <<: *health
      test: [CMD, aml, serve, daemon, --check]

  redis:
    <<: *locked-down
    profiles: [cluster]
    image: redis:7.0-bookworm
    user: redis
    environment:
      REDISCLI_AUTH: ${AML_REDIS_PASSWORD:?Set AML_REDIS_PASSWORD in .env}
      REDIS_HOST: 0.0.0.0
      REDIS_PORT: 6379
    # The password goes in by stdin, since every user of the host can read a command line.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        bind $$REDIS_HOST
        port $$REDIS_PORT
        requirepass $$REDISCLI_AUTH
        save ""
        END
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli -p $$REDIS_PORT ping | grep -q PONG]

  worker:
    <<: *aml
    profiles: [cluster]
    command: [aml, serve, worker]
    deploy:
      replicas: ${AML_WORKERS:-2}
    depends_on:
      mlflow: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, aml, serve, worker, --check]

networks:
  # No route leads out of this one.
  inside:
    internal: true
  # Docker publishes no port of an internal network.
  published:

volumes:
  postgres:
