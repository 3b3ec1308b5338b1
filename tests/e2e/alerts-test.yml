# For `promtool test rules`.
rule_files:
  - ../../tools/deploy/alerts.yml
tests:
  # A throttled JVM, one with a single long pause, one that has just started, and a healthy one.
  - interval: 15s
    input_series:
      - { series: 'gcwhy_severity{instance="h",jvm="throttled"}', values: 0+0x20 2+0x20 0+0x20 }
      - { series: 'gcwhy_verdict{instance="h",jvm="throttled",cause="cpu_quota",family="cpu",victim="application"}', values: _x21 1+0x9 _ 1+0x9 }
      - { series: 'gcwhy_verdict{instance="h",jvm="throttled",cause="gc_work",family="jvm",victim="application"}', values: _x31 1 }
      - { series: 'gcwhy_severity{instance="h",jvm="once"}', values: 0+0x30 2 0+0x30 }
      - { series: 'gcwhy_verdict{instance="h",jvm="once",cause="gc_work",family="jvm",victim="application"}', values: _x31 1 }
      - { series: 'gcwhy_severity{instance="h",jvm="starting"}', values: _x31 2 2 0+0x20 }
      - { series: 'gcwhy_verdict{instance="h",jvm="starting",cause="cpu_quota",family="cpu",victim="application"}', values: _x31 1 1 }
      - { series: 'gcwhy_severity{instance="h",jvm="healthy"}', values: 0+0x62 }
      - { series: 'gcwhy_verdict{instance="h",jvm="healthy",cause="none"}', values: 1+0x62 }
      - { series: 'gcwhy_heap_live_bytes{instance="h",jvm="healthy"}', values: 40+0x62 }
      - { series: 'gcwhy_heap_limit_bytes{instance="h",jvm="healthy"}', values: 100+0x62 }
      - { series: 'gcwhy_heap_live_bytes{instance="h",jvm="once"}', values: 95+0x62 }
      - { series: 'gcwhy_heap_limit_bytes{instance="h",jvm="once"}', values: 100+0x62 }
    promql_expr_test:
      - expr: count by (alertname, jvm, cause) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="JvmSeriouslyHurt",jvm="throttled",cause="cpu_quota"}', value: 1 }
      - expr: count by (alertname, jvm, cause) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples:
          - { labels: '{alertname="JvmHeapNearlyFull",jvm="once"}', value: 1 }

  # One JVM whose GC is starved, one idle, and one busy but undisturbed.
  - interval: 1m
    input_series:
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="starved",kind="pause",cause="work"}', values: 0+0.2x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="starved",kind="pause",cause="cpu_quota"}', values: 0+1x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="starved",kind="concurrent",cause="work"}', values: 0+1x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="starved",kind="concurrent",cause="app_threads"}', values: 0+4x10 }
      - { series: 'gcwhy_gc_pause_seconds_count{instance="h",jvm="starved"}', values: 0+10x10 }
      - { series: 'gcwhy_gc_pause_seconds_bucket{instance="h",jvm="starved",le="2"}', values: 0+9x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="busy",kind="pause",cause="work"}', values: 0+6x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="busy",kind="pause",cause="other_process"}', values: 0+0.5x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="busy",kind="concurrent",cause="work"}', values: 0+5x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="busy",kind="concurrent",cause="nested_pause"}', values: 0+20x10 }
      - { series: 'gcwhy_gc_pause_seconds_count{instance="h",jvm="busy"}', values: 0+10x10 }
      - { series: 'gcwhy_gc_pause_seconds_bucket{instance="h",jvm="busy",le="2"}', values: 0+10x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="idle",kind="pause",cause="work"}', values: 0+0.001x10 }
      - { series: 'gcwhy_gc_wall_seconds_total{instance="h",jvm="idle",kind="pause",cause="other_process"}', values: 0+0.01x10 }
    promql_expr_test:
      - expr: count by (alertname, jvm, cause) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="GcPausesHeldUp",jvm="starved",cause="cpu_quota"}', value: 1 }
          - { labels: '{alertname="GcConcurrentWorkStarved",jvm="starved",cause="app_threads"}', value: 1 }
          - { labels: '{alertname="GcLongPause",jvm="starved"}', value: 1 }
