groups:
  - name: gcwhy
    rules:
      - alert: JvmSeriouslyHurt
        # Serious at half the scrapes of two minutes. The cause is their most frequent.
        expr: |
          topk by (job, instance, pid, jvm) (1, count_over_time(gcwhy_verdict{cause!="none"}[2m]))
          and ignoring (cause, family, victim)
          (quantile_over_time(0.5, gcwhy_severity[2m]) == 2 and gcwhy_severity offset 1m)
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.jvm }} on {{ $labels.instance }} is seriously hurt by {{ $labels.cause }}"
          description: "Run gcwhy report on the newest recording of that host."

      - alert: JvmHeapNearlyFull
        expr: gcwhy_heap_live_bytes / gcwhy_heap_limit_bytes > 0.9
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Live data fills {{ $value | humanizePercentage }} of the heap of {{ $labels.jvm }} on {{ $labels.instance }}"

      - alert: GcPausesHeldUp
        # Stopped for over a second in five minutes by one cause, and for longer than by GC work.
        expr: |
          sum without (kind) (increase(gcwhy_gc_wall_seconds_total{kind=~"pause|safepoint", cause!~"work|unknown"}[5m])) > 1
          and
          sum without (kind) (increase(gcwhy_gc_wall_seconds_total{kind=~"pause|safepoint", cause!~"work|unknown"}[5m]))
            > ignoring (cause) group_left
          sum without (kind, cause) (increase(gcwhy_gc_wall_seconds_total{kind=~"pause|safepoint", cause="work"}[5m]))
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.jvm }} on {{ $labels.instance }} is being stopped by {{ $labels.cause }}"
          description: "It cost {{ $value | humanizeDuration }} in five minutes. Run gcwhy report on the newest recording of that host."

      - alert: GcConcurrentWorkStarved
        expr: |
          sum without (kind) (increase(gcwhy_gc_wall_seconds_total{kind="concurrent", cause!~"work|nested_pause|unknown"}[5m])) > 5
          and
          sum without (kind) (increase(gcwhy_gc_wall_seconds_total{kind="concurrent", cause!~"work|nested_pause|unknown"}[5m]))
            > ignoring (cause) group_left
          2 * sum without (kind, cause) (increase(gcwhy_gc_wall_seconds_total{kind="concurrent", cause="work"}[5m]))
        labels:
          severity: warning
        annotations:
          summary: "The concurrent GC of {{ $labels.jvm }} on {{ $labels.instance }} is starved by {{ $labels.cause }}"
          description: "It lost {{ $value | humanizeDuration }} in five minutes. Stalls or a full collection may follow."

      - alert: GcLongPause
        # Prometheus 3 rewrites the bound "2" as "2.0".
        expr: |
          increase(gcwhy_gc_pause_seconds_count[5m])
            - ignoring (le) increase(gcwhy_gc_pause_seconds_bucket{le=~"2(\\.0)?"}[5m]) > 0.5
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.jvm }} on {{ $labels.instance }} paused for over 2 s"

      - alert: GcwhyLosingEvents
        expr: increase(gcwhy_lost_events_total[5m]) > 0
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "gcwhy on {{ $labels.instance }} is losing events, so some time is unknown"

      - alert: GcwhyCannotSave
        expr: increase(gcwhy_failed_recordings_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "gcwhy on {{ $labels.instance }} could not save a recording"
