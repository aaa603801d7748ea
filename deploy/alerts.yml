# Alert rules for Prometheus. They expect a scrape job named "millrace"; docs/operations.md shows one.
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        expr: up{job="millrace"} == 0 or absent(up{job="millrace"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Millrace {{ $labels.instance }} cannot be scraped
          description: Check that it runs, that its certificate is valid, and that the scrape's key has not been revoked.

      - alert: MillraceRestarting
        expr: changes(process_start_time_seconds{job="millrace"}[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: Millrace {{ $labels.instance }} keeps restarting
          description: Its log says why it stopped. If it says nothing, the kernel may have ended it for lack of memory.

      - alert: MillraceRoleMissing
        expr: millrace_cluster_unheld_shards > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The cluster of Millrace {{ $labels.instance }} has no node for one of its roles
          description: GET /v1/insight/nodes shows who holds what. Start a node with the role that is missing.

      - alert: MillraceDiskFull
        expr: millrace_disk_state > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Millrace {{ $labels.instance }} refuses writes, as its disk is nearly full
          description: Free some space or lower --retention-size. Writes resume by themselves.

      - alert: MillraceStoreDamaged
        expr: millrace_store_damage_total > 0
        labels: {severity: critical}
        annotations:
          summary: Millrace {{ $labels.instance }} has met a damaged segment
          description: The log names it. Check the disk, and restore a backup from before the damage.

      - alert: MillraceStageBehind
        expr: millrace_stage_lag_seconds{stage!~"enrich|match_enriched|match_enriched_save"} > 30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The stage {{ $labels.stage }} of Millrace {{ $labels.instance }} is {{ $value | humanizeDuration }} behind
          description: Timelines or streams are late, and writes will be refused. Look at the log, the disk's speed and the costliest rules.

      # These stages wait for --link-deadline by design, which is at most a minute.
      - alert: MillraceEnrichedStreamsBehind
        expr: millrace_stage_lag_seconds{stage=~"enrich|match_enriched|match_enriched_save"} > 90
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The stage {{ $labels.stage }} of Millrace {{ $labels.instance }} is {{ $value | humanizeDuration }} behind
          description: Enriched streams are late. Look at the log and at those streams' costliest rules.

      - alert: MillraceRequestsFail
        expr: >-
          sum without (operation, status) (rate(millrace_http_requests_total{status=~"5.."}[5m]))
          / sum without (operation, status) (rate(millrace_http_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Millrace {{ $labels.instance }} fails {{ $value | humanizePercentage }} of its requests
          description: The log gives the cause of each 500. A 503 names its cause in the reply.

      - alert: MillraceOverloaded
        expr: sum without (status) (rate(millrace_http_requests_total{operation="ingest", status="429"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Millrace {{ $labels.instance }} keeps turning ingests away
          description: More comes in than can be stored. Nothing is lost while senders try again.

      - alert: MillraceTimelinesSlow
        expr: >-
          histogram_quantile(0.99, rate(millrace_http_request_seconds_bucket{operation="read-home"}[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One home timeline in a hundred takes Millrace {{ $labels.instance }} over a second
          description: If many pages come from the store, raise --queue-memory and --cache-memory. Otherwise look at the archive.

      - alert: MillraceLinesRejected
        expr: >-
          rate(millrace_rejected_lines_total[15m])
          / (rate(millrace_rejected_lines_total[15m]) + rate(millrace_posts_total[15m])) > 0.05
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Millrace {{ $labels.instance }} rejects {{ $value | humanizePercentage }} of the lines that it is sent
          description: A sender's format may have changed. The replies to it, or "millrace sources", give the reasons.

      - alert: MillraceLinksLate
        expr: >-
          rate(millrace_enrichment_late_total[15m])
          / (rate(millrace_enrichment_late_total[15m]) + rate(millrace_enrichment_in_time_total[15m])) > 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: On Millrace {{ $labels.instance }}, {{ $value | humanizePercentage }} of posts with short links go on without them
          description: Check outbound access, and raise --link-deadline, --link-fetchers or --link-host-limit.

      # An archive that is failing is tried again every minute, so the count keeps rising until it works.
      - alert: MillraceArchiveFailing
        expr: sum without (operation) (increase(millrace_archive_failures_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The archive of Millrace {{ $labels.instance }} keeps failing
          description: The log gives the cause. Meanwhile old posts stay in the database, erasures wait, and archived posts may be unavailable.

      - alert: MillraceSourceFailing
        expr: avg_over_time(millrace_sources{state="retrying"}[30m]) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A source of Millrace {{ $labels.instance }} keeps failing
          description: '"millrace sources" shows which, and its last error.'

      - alert: MillraceWebhookFailing
        expr: millrace_webhooks{state="retrying"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A webhook of Millrace {{ $labels.instance }} keeps failing
          description: '"millrace webhooks" shows which. Its events are lost once they are past retention.'

      - alert: MillraceWebhookStopped
        expr: millrace_webhooks{state="stopped"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A webhook of Millrace {{ $labels.instance }} has stopped
          description: '"millrace webhooks" shows which, and why. Put it again to restart it, or delete it.'

      - alert: MillraceOutOfFiles
        expr: process_open_fds{job="millrace"} / process_max_fds{job="millrace"} > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Millrace {{ $labels.instance }} uses {{ $value | humanizePercentage }} of the files that it may open
          description: Each reader takes one. Raise the limit, which under systemd is LimitNOFILE.
