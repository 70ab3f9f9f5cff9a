# Alert rules for ekmcd. They expect its scrape job to be called ekmcd.
# docs/how-to/get-alerts.md says how to install them. alerts_test.yml tests them.
groups:
  - name: ekmcd
    rules:
      - alert: EkmcdDown
        expr: up{job="ekmcd"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "ekmcd at {{ $labels.instance }} does not answer"
          description: "Its log has the cause: journalctl -u ekmcd."

      - alert: EkmcdNotScraped
        expr: absent(up{job="ekmcd"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Prometheus has no job called ekmcd"
          description: "Add the job, or put its name in the rules EkmcdDown and EkmcdNotScraped."

      - alert: EkmcdStalled
        expr: ekmcd_problem_since_timestamp_seconds{kind=~"nothing_stored|write_failing|no_broker|awaiting_history"} > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Network {{ $labels.network }} has stalled: {{ $labels.kind }}"
          description: "ekmcd status gives the cause. Readings are lost if they wait for longer than the stream keeps them."

      # The second part of each of these two finds a loss before the first scrape, as after a long outage of the daemon.
      - alert: EkmcdLosingMessages
        expr: >
          increase(ekmcd_messages_missed_total[1h]) > 0
          or (ekmcd_messages_missed_total > 0 unless ekmcd_messages_missed_total offset 1h)
        labels: { severity: critical }
        annotations:
          summary: "Network {{ $labels.network }} lost messages: the stream dropped them before they were read"
          description: "Raise nats.max_age or nats.max_bytes."

      - alert: EkmcdLosingPoints
        expr: >
          increase(ekmcd_points_rejected_total[1h]) > 0
          or (ekmcd_points_rejected_total > 0 unless ekmcd_points_rejected_total offset 1h)
        labels: { severity: critical }
        annotations:
          summary: "Network {{ $labels.network }} lost points: storage rejected them"
          description: "ekmcd status gives storage's answer."

      - alert: EkmcdRefusingReadings
        expr: >
          rate(ekmcd_refused_total[1h])
          > ignoring (reason) group_left () 0.1 * rate(ekmcd_readings_accepted_total[1h])
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Network {{ $labels.network }} refuses more than one reading for every ten that it accepts: {{ $labels.reason }}"
          description: "ekmcd decode shows what the daemon takes from a message."

      # A gap of a step or two is ordinary, and is estimated well.
      - alert: EkmcdSensorDark
        expr: ekmcd_sensor_dark_steps >= 3
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Sensor {{ $labels.sensor }} of network {{ $labels.network }} is dark"
          description: "It has sent no reading for {{ $value }} steps."

      # Most of the sensors, or more than the 250 that ekmcd_sensor_dark_steps names.
      - alert: EkmcdManySensorsDark
        expr: >
          sum without (state) (ekmcd_sensors_by_state{state="dark"})
          > clamp_max(sum without (state) (ekmcd_sensors_by_state{state=~"reporting|suspect"}), 250)
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "Network {{ $labels.network }} has {{ $value }} dark sensors"
          description: "They may share a gateway, a power supply or a feed."

      # One spike makes a sensor suspect for one step. With steps of more than an hour, raise "for" to two steps.
      - alert: EkmcdSensorSuspect
        expr: ekmcd_sensor_suspect == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "Sensor {{ $labels.sensor }} of network {{ $labels.network }} is suspect"
          description: "It is stuck, or disagrees with its neighbours. Nothing is estimated from its readings."

      # The daemon says when the audit has enough outcomes to go by. The rule adds which figures are low.
      - alert: EkmcdCoverageFalling
        expr: >
          ekmcd_audit_coverage < ignoring (source, age) group_left () ekmcd_interval_level - 0.1
          and ignoring (source, age, kind) ekmcd_problem_since_timestamp_seconds{kind="low_coverage"} > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The intervals of network {{ $labels.network }} hold only {{ $value | humanizePercentage }} of the readings"
          description: "The gaps' age in steps is {{ $labels.age }}, and the audit's source is {{ $labels.source }}."

      # One sensor has few outcomes, so its coverage must fall further.
      - alert: EkmcdSensorCoverageFalling
        expr: >
          ekmcd_sensor_audit_coverage < ignoring (source, age, sensor) group_left () ekmcd_interval_level - 0.3
          and ekmcd_sensor_audit_outcomes_total >= 50
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The intervals of sensor {{ $labels.sensor }} of network {{ $labels.network }} hold only {{ $value | humanizePercentage }} of its readings"
          description: "The gaps' age in steps is {{ $labels.age }}, and the audit's source is {{ $labels.source }}."

      - alert: EkmcdProblem
        expr: ekmcd_problem_since_timestamp_seconds{kind!~"nothing_stored|write_failing|no_broker|awaiting_history|messages_missed|points_rejected|low_coverage"} > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Network {{ $labels.network }} has the problem {{ $labels.kind }}"
          description: "ekmcd status gives the cause."
