# For `promtool test rules`: one starved JVM, one idle, and one busy but undisturbed.
rule_files:
  - ../../tools/deploy/alerts.yml
tests:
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
