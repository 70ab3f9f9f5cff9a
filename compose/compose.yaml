# NATS, InfluxDB 2, Grafana and ekmcd on one host. See docs/how-to/use-grafana.md.
name: ekmcd
services:
  nats:
    image: nats:2
    restart: unless-stopped
    command: ["--jetstream", "--store_dir", "/data"]
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["nats:/data"]

  influxdb:
    image: influxdb:2
    restart: unless-stopped
    environment:
      INFLUXD_REPORTING_DISABLED: "true"
      DOCKER_INFLUXDB_INIT_MODE: setup
      DOCKER_INFLUXDB_INIT_USERNAME: admin
      DOCKER_INFLUXDB_INIT_PASSWORD: ${ADMIN_PASSWORD:?choose one of 8 characters or more}
      DOCKER_INFLUXDB_INIT_ORG: ekmcd
      DOCKER_INFLUXDB_INIT_BUCKET: sensors
      DOCKER_INFLUXDB_INIT_ADMIN_TOKEN: ${INFLUX_TOKEN:?choose a long random text}
    ports: ["127.0.0.1:8086:8086"]
    volumes: ["influxdb:/var/lib/influxdb2"]

  ekmcd:
    build: { context: .., dockerfile: compose/Dockerfile }
    restart: unless-stopped
    stop_grace_period: 45s # as in the systemd unit; the default of 10 s can cut the last checkpoint short
    depends_on: [nats, influxdb]
    environment:
      INFLUX_TOKEN: ${INFLUX_TOKEN}
    ports: ["127.0.0.1:9470:9470"]
    volumes: [".:/etc/ekmcd:ro", "ekmcd:/var/lib/ekmcd"]

  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    depends_on: [influxdb]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${ADMIN_PASSWORD}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      INFLUX_URL: http://influxdb:8086
      INFLUX_BUCKET: sensors
      INFLUX_TOKEN: ${INFLUX_TOKEN}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/usr/share/ekmcd/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes: { nats: {}, influxdb: {}, ekmcd: {}, grafana: {} }
