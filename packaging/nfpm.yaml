name: ekmcd
arch: ${ARCH}
version: ${VERSION}
section: net
maintainer: The ekmcd maintainers
description: |
  Keeps a sensor network's data whole
  Reads from NATS, estimates the sensors that are hidden, broken or never
  installed, and writes one unbroken series for each sensor to InfluxDB.
recommends: [ca-certificates]
contents:
  - { src: dist/stage/ekmcd, dst: /usr/bin/ekmcd }
  - { src: dist/stage/config.toml, dst: /etc/ekmcd/config.toml, type: config|noreplace }
  - { src: packaging/sensors.csv, dst: /etc/ekmcd/sensors.csv, type: config|noreplace }
  - { dst: /etc/ekmcd/credentials, type: dir, file_info: { mode: 0700 } }
  - { src: systemd/ekmcd.service, dst: /lib/systemd/system/ekmcd.service }
  - { src: grafana, dst: /usr/share/ekmcd/grafana, type: tree }
  - { src: prometheus/alerts.yml, dst: /usr/share/ekmcd/prometheus/alerts.yml }
  - { src: docs, dst: /usr/share/doc/ekmcd, type: tree }
  - { src: dist/stage/third-party-licenses.txt, dst: /usr/share/doc/ekmcd/copyright }
  - { src: dist/stage/completions/bash, dst: /usr/share/bash-completion/completions/ekmcd }
  - { src: dist/stage/completions/zsh, dst: /usr/share/zsh/vendor-completions/_ekmcd }
  - { src: dist/stage/completions/fish, dst: /usr/share/fish/vendor_completions.d/ekmcd.fish }
scripts:
  preinstall: packaging/preinstall
  postinstall: packaging/postinstall
  preremove: packaging/preremove
  postremove: packaging/postremove
