# promtool test rules prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a daemon that is down, and not one that restarts
    interval: 1m
    input_series:
      - { series: 'up{job="ekmcd", instance="a:9470"}', values: 1 0x20 }
      - { series: 'up{job="ekmcd", instance="b:9470"}', values: 1x7 0 0 0 1x10 }
      - { series: 'up{job="node", instance="c:9100"}', values: 0x20 }
    alert_rule_test:
      - alertname: EkmcdDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, job: ekmcd, instance: "a:9470" }
            exp_annotations:
              summary: "ekmcd at a:9470 does not answer"
              description: "Its log has the cause: journalctl -u ekmcd."
      - { alertname: EkmcdNotScraped, eval_time: 20m }

  - name: no job of that name
    alert_rule_test:
      - alertname: EkmcdNotScraped
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: ekmcd }
            exp_annotations:
              summary: "Prometheus has no job called ekmcd"
              description: "Add the job, or put its name in the rules EkmcdDown and EkmcdNotScraped."

  - name: each problem has one alert
    interval: 1m
    input_series:
      - { series: 'ekmcd_problem_since_timestamp_seconds{network="air", kind="write_failing"}', values: 60x20 }
      - { series: 'ekmcd_problem_since_timestamp_seconds{network="air", kind="wrong_timezone"}', values: 60x20 }
      - { series: 'ekmcd_problem_since_timestamp_seconds{network="air", kind="low_coverage"}', values: 60x20 }
      - { series: 'ekmcd_problem_since_timestamp_seconds{network="air", kind="nothing_stored"}', values: 0x20 }
      - { series: 'ekmcd_problem_since_timestamp_seconds{network="air", kind="slow_link"}', values: 0x20 }
    alert_rule_test:
      - alertname: EkmcdStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, network: air, kind: write_failing }
            exp_annotations:
              summary: "Network air has stalled: write_failing"
              description: "ekmcd status gives the cause. Readings are lost if they wait for longer than the stream keeps them."
      - alertname: EkmcdProblem
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, network: air, kind: wrong_timezone }
            exp_annotations:
              summary: "Network air has the problem wrong_timezone"
              description: "ekmcd status gives the cause."

  - name: a loss is shown for an hour, even if it came before the first scrape
    interval: 1m
    input_series:
      - { series: 'ekmcd_messages_missed_total{network="air"}', values: _x80 500x100 }
      - { series: 'ekmcd_messages_missed_total{network="rain"}', values: 0x180 }
      - { series: 'ekmcd_points_rejected_total{network="air"}', values: 0x80 12x100 }
      - { series: 'ekmcd_points_rejected_total{network="rain"}', values: 7x180 }
    alert_rule_test:
      - alertname: EkmcdLosingMessages
        eval_time: 90m
        exp_alerts:
          - exp_labels: { severity: critical, network: air }
            exp_annotations:
              summary: "Network air lost messages: the stream dropped them before they were read"
              description: "Raise nats.max_age or nats.max_bytes."
      - alertname: EkmcdLosingPoints
        eval_time: 90m
        exp_alerts:
          - exp_labels: { severity: critical, network: air }
            exp_annotations:
              summary: "Network air lost points: storage rejected them"
              description: "ekmcd status gives storage's answer."
      - { alertname: EkmcdLosingMessages, eval_time: 150m }
      - { alertname: EkmcdLosingPoints, eval_time: 150m }

  - name: many refusals, and not a few
    interval: 1m
    input_series:
      - { series: 'ekmcd_readings_accepted_total{network="air"}', values: 0+100x60 }
      - { series: 'ekmcd_refused_total{network="air", reason="bad_value"}', values: 0+20x60 }
      - { series: 'ekmcd_refused_total{network="air", reason="future"}', values: 0+1x60 }
    alert_rule_test:
      - alertname: EkmcdRefusingReadings
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning, network: air, reason: bad_value }
            exp_annotations:
              summary: "Network air refuses more than one reading for every ten that it accepts: bad_value"
              description: "ekmcd decode shows what the daemon takes from a message."

  - name: a dark sensor until it returns, and not a short gap
    interval: 1m
    input_series:
      - { series: 'ekmcd_sensor_dark_steps{network="air", sensor="s03"}', values: 3x10 4x20 stale }
      - { series: 'ekmcd_sensor_dark_steps{network="air", sensor="s04"}', values: 2x30 }
    alert_rule_test:
      - alertname: EkmcdSensorDark
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, network: air, sensor: s03 }
            exp_annotations: { summary: "Sensor s03 of network air is dark", description: "It has sent no reading for 4 steps." }
      - { alertname: EkmcdSensorDark, eval_time: 33m }

  - name: most sensors dark, or more than are named
    interval: 1m
    input_series:
      - { series: 'ekmcd_sensors_by_state{network="air", state="dark"}', values: 7x20 }
      - { series: 'ekmcd_sensors_by_state{network="air", state="reporting"}', values: 5x20 }
      - { series: 'ekmcd_sensors_by_state{network="air", state="virtual"}', values: 50x20 }
      - { series: 'ekmcd_sensors_by_state{network="rain", state="dark"}', values: 7x20 }
      - { series: 'ekmcd_sensors_by_state{network="rain", state="reporting"}', values: 5x20 }
      - { series: 'ekmcd_sensors_by_state{network="rain", state="suspect"}', values: 3x20 }
      - { series: 'ekmcd_sensors_by_state{network="road", shard="2", state="dark"}', values: 300x20 }
      - { series: 'ekmcd_sensors_by_state{network="road", shard="2", state="reporting"}', values: 5000x20 }
    alert_rule_test:
      - alertname: EkmcdManySensorsDark
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, network: air }
            exp_annotations: { summary: "Network air has 7 dark sensors", description: "They may share a gateway, a power supply or a feed." }
          - exp_labels: { severity: critical, network: road, shard: "2" }
            exp_annotations: { summary: "Network road has 300 dark sensors", description: "They may share a gateway, a power supply or a feed." }

  - name: a stuck sensor, and not a spike of one hourly step
    interval: 1m
    input_series:
      - { series: 'ekmcd_sensor_suspect{network="air", sensor="s05"}', values: 1x130 }
      - { series: 'ekmcd_sensor_suspect{network="air", sensor="s06"}', values: _x70 1x60 }
    alert_rule_test:
      - alertname: EkmcdSensorSuspect
        eval_time: 125m
        exp_alerts:
          - exp_labels: { severity: warning, network: air, sensor: s05 }
            exp_annotations:
              summary: "Sensor s05 of network air is suspect"
              description: "It is stuck, or disagrees with its neighbours. Nothing is estimated from its readings."

  - name: low coverage, against each network's own level, once there are enough outcomes
    interval: 1m
    input_series:
      - { series: 'ekmcd_interval_level{network="air"}', values: 0.9x70 }
      - { series: 'ekmcd_problem_since_timestamp_seconds{network="air", kind="low_coverage"}', values: 60x70 }
      - { series: 'ekmcd_audit_coverage{network="air", source="trials", age="1"}', values: 0.72x70 }
      - { series: 'ekmcd_audit_coverage{network="air", source="hidden", age="1"}', values: 0.88x70 }
      - { series: 'ekmcd_sensor_audit_coverage{network="air", source="trials", age="1", sensor="s01"}', values: 0.5x70 }
      - { series: 'ekmcd_sensor_audit_outcomes_total{network="air", source="trials", age="1", sensor="s01"}', values: 80x70 }
      - { series: 'ekmcd_sensor_audit_coverage{network="air", source="trials", age="1", sensor="s02"}', values: 0.5x70 }
      - { series: 'ekmcd_sensor_audit_outcomes_total{network="air", source="trials", age="1", sensor="s02"}', values: 4x70 }
      - { series: 'ekmcd_interval_level{network="new"}', values: 0.9x70 }
      - { series: 'ekmcd_problem_since_timestamp_seconds{network="new", kind="low_coverage"}', values: 0x70 }
      - { series: 'ekmcd_audit_coverage{network="new", source="trials", age="1"}', values: 0.5x70 }
      - { series: 'ekmcd_interval_level{network="half"}', values: 0.5x70 }
      - { series: 'ekmcd_sensor_audit_coverage{network="half", source="trials", age="1", sensor="s01"}', values: 0.5x70 }
      - { series: 'ekmcd_sensor_audit_outcomes_total{network="half", source="trials", age="1", sensor="s01"}', values: 80x70 }
    alert_rule_test:
      - alertname: EkmcdCoverageFalling
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: warning, network: air, source: trials, age: "1" }
            exp_annotations:
              summary: "The intervals of network air hold only 72% of the readings"
              description: "The gaps' age in steps is 1, and the audit's source is trials."
      - alertname: EkmcdSensorCoverageFalling
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: warning, network: air, source: trials, age: "1", sensor: s01 }
            exp_annotations:
              summary: "The intervals of sensor s01 of network air hold only 50% of its readings"
              description: "The gaps' age in steps is 1, and the audit's source is trials."
