# quietbeam on PostgreSQL. See docs/operation.md.
name: quietbeam

services:
  quietbeam:
    build: ..
    image: quietbeam
    environment:
      QUIETBEAM_DATABASE: postgres://quietbeam@database/quietbeam
      # Apart from the URL, so that it needs no percent-encoding.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for example in deploy/.env}
    ports:
      # Keys travel in the clear without TLS, so reach it from other machines through a proxy.
      - 127.0.0.1:8080:8080
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    stop_grace_period: 35s
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: quietbeam
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=quietbeam]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

volumes:
  database:
