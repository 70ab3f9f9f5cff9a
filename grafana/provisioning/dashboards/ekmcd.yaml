apiVersion: 1
providers:
  - name: ekmcd
    folder: ekmcd
    type: file
    options:
      path: /usr/share/ekmcd/grafana/dashboards
