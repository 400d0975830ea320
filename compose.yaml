# POSTGRES_PASSWORD=... docker compose up --build
# The first sign-in link is in the web service's log. See docs/operations.md.

x-forge: &forge
  build: .
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgres://forge@postgres/forge
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    REDIS_URL: redis://redis/0
    FORGE_URL: ${FORGE_URL:-http://localhost:8000}
  volumes:
    - forge:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *forge
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *forge
    command: [worker]
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: forge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, forge]
      interval: 3s
      retries: 20

  # It only wakes workers, so it keeps nothing. Whoever can write to it can run code in them: publish no port.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s

volumes:
  forge:
  postgres:
