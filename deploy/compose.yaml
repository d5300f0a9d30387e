# Replicas behind HAProxy:  docker compose -f deploy/compose.yaml up --scale shaped=4
# With a folder that requests may name paths in:  MODELS=/srv/models docker compose -f deploy/compose.yaml up
name: shaped

services:
  shaped:
    image: shaped
    build:
      context: ..
      dockerfile: deploy/Containerfile
    environment:
      # Long enough for HAProxy to see /readyz fail.
      SHAPED_DRAIN_DELAY: "2"
      SHAPED_ROOT: "${MODELS:+/models}"
    volumes:
      # User 65532 must be able to read it.
      - "${MODELS:-no-models}:/models:ro"
      # Large uploads wait here.
      - /var/tmp
    deploy:
      replicas: 2
      resources:
        limits:
          cpus: "2"
          memory: 3g
    stop_grace_period: 30s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  haproxy:
    image: haproxy:lts-alpine
    command: [haproxy, -f, /etc/haproxy/haproxy.cfg, -f, /etc/haproxy/replicas.cfg]
    volumes:
      - ./haproxy:/etc/haproxy:ro,z
    ports:
      # PUBLISH=0.0.0.0:8080 opens it to the network.
      - "${PUBLISH:-127.0.0.1:8080}:8080"
    depends_on:
      shaped:
        condition: service_healthy
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  no-models:
