# The nightly service. Settings come from .env: see .env.example and docs/service.md.
name: crossver

x-confined: &confined
  restart: unless-stopped
  # With none named, podman kills at once.
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-settings: &settings
  CROSSVER_DATABASE_URL: postgresql://crossver:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/crossver
  CROSSVER_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

x-configured: &configured
  <<: *settings
  # Unlike CROSSVER_CONFIG, this lets crossver.toml be absent: the default sources and schedule then apply.
  CROSSVER_HOME: /config

x-config: &config "${CROSSVER_CONFIG_FOLDER:-./config}:/config:ro"

x-crossver: &crossver
  <<: *confined
  image: crossver:local
  # `migrate` builds it. An image of that name in a registry would be a stranger's.
  pull_policy: never
  init: true
  environment: *settings
  tmpfs: ["/tmp:mode=1777"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-checked: &checked
  interval: 15s
  timeout: 15s
  retries: 4
  start_period: 1m

services:
  postgres:
    <<: *confined
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: crossver
      POSTGRES_DB: crossver
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
      # Not a tmpfs: on podman with runc, only root could write to it, whatever its mode option.
      - postgres-socket:/run/postgresql
    tmpfs: ["/tmp:mode=1777"]
    shm_size: 256m
    stop_grace_period: 1m
    healthcheck:
      <<: *checked
      # Over TCP: the server that sets up a new volume answers on its socket, and then stops.
      test: [CMD, pg_isready, --quiet, --host=127.0.0.1, --username=crossver]
      interval: 5s

  redis:
    <<: *confined
    image: redis:8
    user: redis
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *checked
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  migrate:
    <<: *crossver
    build: .
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *crossver
    command: [serve, --host, 0.0.0.0, --port, "8765"]
    environment:
      <<: *configured
      CROSSVER_TOKEN:
      CROSSVER_PRIVATE:
      CROSSVER_HOSTS:
      CROSSVER_QUEUE_LIMIT:
    volumes: [*config]
    ports: ["127.0.0.1:${CROSSVER_PORT:-8765}:8765"]
    healthcheck:
      <<: *checked
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8765/readyz"]

  beat:
    <<: *crossver
    command: [beat]
    environment:
      <<: *configured
      CROSSVER_STATE: /var/lib/crossver
    # The variables that crossver.toml's [notify] names. Only beat gets them.
    env_file:
      - path: ${CROSSVER_CONFIG_FOLDER:-./config}/notify.env
        required: false
    # Its volume holds the last sound crossver.toml, for when beat restarts while the file is faulty.
    volumes: ["beat:/var/lib/crossver", *config]
    healthcheck:
      <<: *checked
      test: [CMD, crossver, beat, --check]

  worker:
    <<: *crossver
    command: [worker, --concurrency, "${CROSSVER_CONCURRENCY:-4}"]
    # The worker is an ordinary user, and holds neither. newuidmap and newgidmap take them to map a sandbox's ids,
    # which no-new-privileges would forbid.
    cap_add: [SETUID, SETGID]
    # userns-remap would leave the container 65,536 ids, and the sandboxes need as many again. Else this is the default.
    userns_mode: host
    # Podman, unlike Docker, hands added capabilities to an ordinary user.
    entrypoint: [setpriv, --ambient-caps=-all, --inh-caps=-all, crossver]
    security_opt:
      # Docker's filter refuses new namespaces, mount and pivot_root. Each sandbox has a filter of its own.
      - seccomp=unconfined
      # Docker's AppArmor profile refuses every mount.
      - apparmor=unconfined
      # The kernel mounts a new /proc or /sys only where no part of the present one is covered. Podman has its own word.
      - ${CROSSVER_UNMASK:-systempaths=unconfined}
    # A source's files are built from where crossver.toml says they are.
    volumes: ["images:/var/cache/crossver", *config]
    scale: ${CROSSVER_WORKERS:-1}
    healthcheck:
      <<: *checked
      test: [CMD, crossver, worker, --check]

volumes:
  postgres:
  postgres-socket:
  redis:
  beat:
  images:
