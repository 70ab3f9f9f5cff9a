# Grafana takes INFLUX_URL, INFLUX_BUCKET and INFLUX_TOKEN from its environment.
apiVersion: 1
datasources:
  - name: ekmcd
    uid: ekmcd
    type: influxdb
    access: proxy
    url: $INFLUX_URL
    jsonData:
      dbName: $INFLUX_BUCKET
      httpMode: GET
      httpHeaderName1: Authorization
    secureJsonData:
      httpHeaderValue1: Token $INFLUX_TOKEN
