package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const alertsFile = "../../deploy/alerts.yml"

type alert struct{ Alert, Expr string }

func readAlerts(t *testing.T) []alert {
	text, err := os.ReadFile(alertsFile)
	require.NoError(t, err)
	var file struct{ Groups []struct{ Rules []alert } }
	require.NoError(t, yaml.Unmarshal(text, &file))
	require.NotEmpty(t, file.Groups[0].Rules)
	return file.Groups[0].Rules
}

// healthyMetrics are those of a server that has taken a post and served a home.
func healthyMetrics(t *testing.T) (served string) {
	s := start(t)
	s.ingest(line("p", "x"))
	s.home("ada")
	s.eventually(func() bool { // a request is counted after its reply
		served = s.call("GET /metrics", "").is(200).body
		return strings.Contains(served, `millrace_http_request_seconds_count{operation="read-home"}`)
	})
	return served
}

func TestEveryMetricThatAnAlertNamesIsServed(t *testing.T) {
	t.Parallel()
	served := healthyMetrics(t)
	manual, err := os.ReadFile("../../docs/operations.md")
	require.NoError(t, err)
	// Any name with an underscore is a metric's, unless it is called as a function.
	selector := regexp.MustCompile(`(\w+_\w+|\bup\b)(\(|\{[^}]*\})?`)
	matcher := regexp.MustCompile(`(\w+)[=!]~?"([^"]*)"`)
	for _, rule := range readAlerts(t) {
		assert.Contains(t, string(manual), "`"+rule.Alert+"`")
		selectors := selector.FindAllStringSubmatch(rule.Expr, -1)
		require.NotEmpty(t, selectors, rule.Alert)
		for _, found := range selectors {
			name, labels := found[1], found[2]
			if labels == "(" || name == "up" { // Prometheus makes that one
				continue
			}
			assert.True(t, regexp.MustCompile(`(?m)^`+name+`[{ ]`).MatchString(served), "%s names %s", rule.Alert, name)
			for _, label := range matcher.FindAllStringSubmatch(labels, -1) {
				switch label[1] {
				case "job":
					continue
				case "status": // served only once it has happened
					label[2] = `\d+`
				}
				for value := range strings.SplitSeq(label[2], "|") {
					assert.True(t, regexp.MustCompile(`(?m)^`+name+`\{.*\b`+label[1]+`="`+value+`"`).MatchString(served),
						"%s names %s{%s=%q}", rule.Alert, name, label[1], value)
				}
			}
		}
	}
}

// troubles gives, for each alert, the series that set it off over an hour, in promtool's notation.
var troubles = map[string]map[string]string{
	"MillraceDown":         {`up{}`: "0x60"},
	"MillraceRestarting":   {`process_start_time_seconds{}`: "0+60x60"},
	"MillraceRoleMissing":  {`millrace_cluster_unheld_shards{}`: "16x60"},
	"MillraceDiskFull":     {`millrace_disk_state{}`: "1x60"},
	"MillraceStoreDamaged": {`millrace_store_damage_total{}`: "1x60"},
	"MillraceStageBehind": {`millrace_stage_lag_seconds{stage="store"}`: "40x60",
		`millrace_stage_lag_seconds{stage="enrich"}`: "60x60"},
	"MillraceEnrichedStreamsBehind": {`millrace_stage_lag_seconds{stage="enrich"}`: "100x60"},
	"MillraceRequestsFail": {`millrace_http_requests_total{operation="ingest",status="500"}`: "0+2x60",
		`millrace_http_requests_total{operation="ingest",status="200"}`: "0+98x60"},
	"MillraceOverloaded":     {`millrace_http_requests_total{operation="ingest",status="429"}`: "0+1x60"},
	"MillraceTimelinesSlow":  {`millrace_http_request_seconds_bucket{operation="read-home",le="+Inf"}`: "1+10x60"},
	"MillraceLinesRejected":  {`millrace_rejected_lines_total{}`: "0+6x60", `millrace_posts_total{}`: "0+94x60"},
	"MillraceLinksLate":      {`millrace_enrichment_late_total{}`: "0+3x60", `millrace_enrichment_in_time_total{}`: "0+7x60"},
	"MillraceArchiveFailing": {`millrace_archive_failures_total{operation="write"}`: "0+1x60"},
	"MillraceSourceFailing":  {`millrace_sources{state="retrying"}`: "1x60"},
	"MillraceWebhookFailing": {`millrace_webhooks{state="retrying"}`: "1x60"},
	"MillraceWebhookStopped": {`millrace_webhooks{state="stopped"}`: "1x60"},
	"MillraceOutOfFiles":     {`process_open_fds{}`: "900x60", `process_max_fds{}`: "1024x60"},
}

// Prometheus itself runs the rules: on a healthy server's metrics, and on copies of them that each have one trouble.
func TestEachAlertFiresOnItsTroubleAlone(t *testing.T) {
	t.Parallel()
	needProgram(t, "promtool")
	healthy := map[string]string{"up{}": "1x60"}
	for _, found := range regexp.MustCompile(`(?m)^((?:millrace|process)_\w+)(?:\{(.*)\})? (\S+)$`).FindAllStringSubmatch(healthyMetrics(t), -1) {
		healthy[found[1]+"{"+found[2]+"}"] = found[3] + "x60"
	}
	type object = map[string]any
	var input, firing []object
	scrape := func(instance string) {
		all := maps.Clone(healthy)
		maps.Copy(all, troubles[instance])
		for series, values := range all {
			input = append(input, object{"series": strings.Replace(series, "{", `{job="millrace",instance="`+instance+`",`, 1), "values": values})
		}
	}
	scrape("healthy")
	for _, rule := range readAlerts(t) {
		scrape(rule.Alert)
		firing = append(firing, object{"labels": fmt.Sprintf(`{alertname=%q,instance=%[1]q}`, rule.Alert), "value": 1})
	}
	tests := []object{{"interval": "1m", "input_series": input, "promql_expr_test": []object{
		{"expr": `count by (alertname, instance) (ALERTS{alertstate="firing"})`, "eval_time": "1h", "exp_samples": firing}}}}
	rules, err := filepath.Abs(alertsFile)
	require.NoError(t, err)
	text, err := yaml.Marshal(object{"rule_files": []string{rules}, "tests": tests})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "tests.yml")
	require.NoError(t, os.WriteFile(file, text, 0o600))
	output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", file).CombinedOutput()
	assert.NoError(t, err, string(output))
}
