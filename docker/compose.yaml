# Seven auditors, the gateway and the dashboard, each with its own keys in its own volume. See docs/operate/deploy.md.
name: venire

x-container: &container
  image: ${VENIRE_IMAGE:-localhost/venire}
  # The image is the one that the operator's service builds, and never a registry's.
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  restart: on-failure:3
  configs: [{ source: venire, target: /etc/venire.yaml }]
  environment: &environment
    VENIRE_MONITOR: 127.0.0.1:9464
    VIA: /dns4/auditor-1/tcp/4001

services:
  # Founds the cluster, and then only waits for "docker compose exec operator venire roster ...".
  operator:
    <<: *container
    build: { context: .., dockerfile: docker/Dockerfile, args: [BASE] }
    entrypoint: >-
      enrol operator auditor-1 auditor-2 auditor-3 auditor-4 auditor-5 auditor-6 auditor-7
      planner coder dashboard --
    command: [sleep, infinity]
    healthcheck: { test: [CMD, test, -e, /cards/founded] }
    volumes: [operator:/data, cards:/cards]

  auditor-1:
    <<: *container
    entrypoint: [enrol, auditor, auditor-1, --]
    command: [venire, node, --home, .venire/peers/auditor-1]
    volumes: [auditor-1:/data, cards:/cards]

  auditor-2:
    <<: *container
    entrypoint: [enrol, auditor, auditor-2, --]
    command: [venire, node, --home, .venire/peers/auditor-2]
    volumes: [auditor-2:/data, cards:/cards]

  auditor-3:
    <<: *container
    entrypoint: [enrol, auditor, auditor-3, --]
    command: [venire, node, --home, .venire/peers/auditor-3]
    volumes: [auditor-3:/data, cards:/cards]

  auditor-4:
    <<: *container
    entrypoint: [enrol, auditor, auditor-4, --]
    command: [venire, node, --home, .venire/peers/auditor-4]
    volumes: [auditor-4:/data, cards:/cards]

  auditor-5:
    <<: *container
    entrypoint: [enrol, auditor, auditor-5, --]
    command: [venire, node, --home, .venire/peers/auditor-5]
    volumes: [auditor-5:/data, cards:/cards]

  auditor-6:
    <<: *container
    entrypoint: [enrol, auditor, auditor-6, --]
    command: [venire, node, --home, .venire/peers/auditor-6]
    volumes: [auditor-6:/data, cards:/cards]

  auditor-7:
    <<: *container
    entrypoint: [enrol, auditor, auditor-7, --]
    command: [venire, node, --home, .venire/peers/auditor-7]
    volumes: [auditor-7:/data, cards:/cards]

  gateway:
    <<: *container
    entrypoint: [enrol, agent, planner, coder, --]
    command: [venire, node, --home, .venire/gateway]
    environment:
      <<: *environment
      UPSTREAM_API_KEY:
    ports: ["127.0.0.1:${GATEWAY_PORT:-8787}:8787"]
    volumes: [gateway:/data, cards:/cards]

  dashboard:
    <<: *container
    entrypoint: [enrol, viewer, dashboard, --]
    command: [venire, dashboard, --listen, "0.0.0.0:8788"]
    environment:
      <<: *environment
      VENIRE_DASHBOARD_TOKEN:
    healthcheck: { test: [CMD, health, "http://127.0.0.1:8788/livez"] }
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8788}:8788"]
    volumes: [dashboard:/data, cards:/cards]

configs:
  venire: { file: venire.yaml }

volumes:
  cards:
  operator:
  auditor-1:
  auditor-2:
  auditor-3:
  auditor-4:
  auditor-5:
  auditor-6:
  auditor-7:
  gateway:
  dashboard:
