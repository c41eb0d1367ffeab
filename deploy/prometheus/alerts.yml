# Alerts on `larder receive`, for Prometheus. Name this file under rule_files: see docs/operators/feeds.md.
groups:
  - name: larder
    rules:
      # A receiver that has died reports nothing, so no rule on the value of its metrics can fire.
      - alert: LarderReceiverDown
        expr: up == 0 and on (job, instance) last_over_time(larder_receiver_info[7d])
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The receiver at {{ $labels.instance }} does not answer.

      - alert: LarderNoReceiver
        expr: absent(larder_receiver_info)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No receiver is running, or Prometheus reaches none.

      - alert: LarderNotSubscribed
        expr: larder_broker_connected == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The receiver at {{ $labels.instance }} has no subscription that is seen to work. Its log says why.

      - alert: LarderCannotWrite
        expr: larder_database_writable == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The receiver at {{ $labels.instance }} cannot write its database, whose disk may be full. Its log says why.

      - alert: LarderBehind
        expr: time() - larder_caught_up_timestamp_seconds > 60
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The receiver at {{ $labels.instance }} is over a minute behind its broker.

      - alert: LarderFeedBehind
        expr: max(larder_republish_lag_seconds) > 300
        labels: { severity: warning }
        annotations:
          summary: Republishing is over five minutes behind the database. larder status names the feed.

      # A consumer that runs once a day can be two days behind.
      - alert: LarderConsumerBehind
        expr: max by (consumer) (larder_consumer_lag_seconds) > 3 * 86400
        labels: { severity: warning }
        annotations:
          summary: The consumer {{ $labels.consumer }} is over three days behind, and holds up larder prune.

      # The rules after this one are silent while the database cannot be read.
      - alert: LarderFleetUnknown
        expr: larder_receiver_info unless on (job, instance) larder_fleet_findings
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The receiver at {{ $labels.instance }} cannot read the state of the fleet from its database.

      - alert: LarderDeviceOffline
        expr: max(larder_fleet_findings{kind="offline"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Devices that are offline: {{ $value }}. larder status names them, and larder forget retires one."

      # The wait lets a device send its backlog after a short outage.
      - alert: LarderReadingsUndelivered
        expr: max by (kind) (larder_fleet_findings{kind=~"undelivered|backlog"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Devices are connected, but hold readings that have not arrived. larder status names them.

      # Mark a device that reports only on events with larder expect --on-events.
      - alert: LarderReadingsStale
        expr: max(larder_fleet_findings{kind="stale"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Devices are connected, but have no new reading. larder status names them.

      # All other findings but `late`, which either clears or becomes `offline`.
      - alert: LarderDeviceFinding
        expr: max by (kind) (larder_fleet_findings{kind!~"offline|late|undelivered|stale|backlog"}) > 0
        labels: { severity: warning }
        annotations:
          summary: Devices have the finding {{ $labels.kind }}. larder status names them.
