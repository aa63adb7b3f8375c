# Two replicas on one persistent Redis, behind a proxy at http://127.0.0.1:8000. In this folder:
#   docker compose run --rm heelwork keys add my-agent --kind agent
#   docker compose up --detach
name: heelwork

services:
  heelwork:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    deploy:
      replicas: 2
    environment:
      HEELWORK_STORE: redis://redis:6379/0
      HEELWORK_KEYS: /data/keys.yaml
      # The replicas publish no port, so only the proxy can tell them a visitor's address.
      FORWARDED_ALLOW_IPS: "*"
    volumes:
      # A folder, not the key file alone: `heelwork keys` replaces that file.
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Longer than the slowest step, with its retries.
    stop_grace_period: 60s
    restart: unless-stopped
    depends_on:
      redis: {condition: service_healthy}

  redis:
    image: redis:7-alpine
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 30
    restart: unless-stopped

  proxy:
    image: caddy:2-alpine
    ports: ["127.0.0.1:8000:8000"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
    restart: unless-stopped
    depends_on:
      heelwork: {condition: service_healthy}

volumes:
  data:
  redis:
