# Put POSTGRES_PASSWORD and any settings (docs/reference/settings.md) in a file named .env, then: docker compose up -d
name: agentdesk

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 60s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - {path: .env, required: false}
  environment:
    # This PostgreSQL has no certificate, and only these containers can reach it.
    DATABASE_URL: postgresql://agentdesk:${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}@postgres/agentdesk?sslmode=prefer
    REDIS_URL: redis://redis:6379/0
  # The generated keys and the embedding model, shared by every process.
  volumes: ["home:/var/lib/agentdesk"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *app
    command: [migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *app
    command: [web, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s

  planning: {<<: *app, command: [worker, planning]}
  execution: {<<: *app, command: [worker, execution]}
  ingestion: {<<: *app, command: [worker, ingestion]}
  upkeep: {<<: *app, command: [worker, upkeep]}
  beat: {<<: *app, command: [beat]}

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300, -c, shared_buffers=256MB, -c, jit=off]
    shm_size: 512mb
    environment:
      POSTGRES_USER: agentdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, agentdesk]
      interval: 2s
      retries: 30

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

volumes:
  home:
  database:
