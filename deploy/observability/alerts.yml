# Prometheus rules for one installation. `page` means that a trader may lose out unless someone acts.
groups:
  - name: tregua
    rules:
      - alert: TreguaSessionMissing
        expr: absent(tregua_disputes_open)
        for: 5m
        labels: { severity: page }
        annotations:
          summary: No session role reports on its database, so no dispute moves.
          description: Check that a session process runs and is scraped, then run `tregua doctor`.

      - alert: TreguaDisconnected
        expr: max by (to) (tregua_connected) == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "No process is connected to: {{ $labels.to }}."
          description: Run `tregua doctor`.

      - alert: TreguaStalled
        expr: min by (check) (tregua_stalled) == 1
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Work that is due does not get done: {{ $labels.check }}."
          description: The session role's /readyz gives the reason.

      - alert: TreguaStuckCases
        expr: max(tregua_stuck_cases) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Cases that cannot be stepped: {{ $value }}."
          description: "`tregua doctor` names each one, and the cause."

      - alert: TreguaQueueStalled
        expr: >-
          max by (queue) (min_over_time(tregua_queue_lag[5m])) > 0
          unless sum by (queue) (increase(tregua_jobs_total{outcome="done"}[5m])) > 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: The {{ $labels.queue }} queue has work, and none of it gets done.
          description: Check that the queue's role runs, and read its log for retries.

      - alert: TreguaDisputeAboutToLapse
        expr: max(tregua_disputes_urgent) > 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Disputes that need a human and have under two hours of escrow left: {{ $value }}."
          description: A solver must take them. `tregua disputes list` shows which.

      - alert: TreguaQueueBacklog
        expr: max by (queue) (tregua_queue_lag) > 500
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.queue }} queue holds {{ $value }} messages.
          description: Add replicas of the queue's role.

      - alert: TreguaOutboxStuck
        expr: max(min_over_time(tregua_outbox_jobs[5m])) > 100
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} committed jobs have not reached NATS."
          description: Look for a full queue, or for JetStream out of storage.

      - alert: TreguaPhoneAlertsFailing
        expr: sum(increase(tregua_alert_failures_total[5m])) > 0
        for: 10m
        labels: { severity: page }
        annotations:
          summary: An alert channel keeps failing, so a solver's phone may not ring.
          description: "`tregua doctor` names the channel and the cause."

      - alert: TreguaDeadLetters
        expr: max(tregua_dead_letters) > 0
        labels: { severity: warning }
        annotations:
          summary: "Messages that no worker could handle: {{ $value }}."
          description: Run `tregua dead-letters list`, mend the cause, and retry them.

      - alert: TreguaUpgradeUnfinished
        expr: sum by (queue) (increase(tregua_jobs_total{outcome="parked"}[3m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Messages of the {{ $labels.queue }} queue wait for a newer Tregua.
          description: Upgrade every replica of the queue's role. After an hour they become dead letters.

      - alert: TreguaSlowFirstContact
        expr: histogram_quantile(0.5, sum by (le) (rate(tregua_first_contact_seconds_bucket[1h]))) > 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Half of the disputes wait over a minute for Tregua's first message.
          description: Open a recent dispute's trace to see where the time goes.

      - alert: TreguaHandoffsFromFaults
        expr: >-
          sum by (reason) (increase(tregua_handoffs_total{reason=~"judge_unavailable|opening_failed|delivery_failed|authorization_lost"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A fault sent a case to the solvers: {{ $labels.reason }}."
          description: Run `tregua doctor`.

      - alert: TreguaModelFailing
        expr: >-
          sum by (model) (rate(tregua_model_call_seconds_count{outcome="error"}[15m]))
          / sum by (model) (rate(tregua_model_call_seconds_count[15m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Most calls to {{ $labels.model }} fail.
          description: The classifier's log has the cause.

      - alert: TreguaRelayDown
        expr: sum by (relay) (rate(tregua_relay_failures_total{relay!="announced"}[5m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The relay {{ $labels.relay }} has been failing for half an hour.
          description: The log of ingest has the cause. If the relay is gone, take it out of `mostro.relays`.
