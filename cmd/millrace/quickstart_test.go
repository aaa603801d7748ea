package main

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// quickStart names a page whose sh blocks, and whole Go programs, are run in order in an empty folder.
// Every command and every request by curl must succeed. A json or text block straight after one is
// what it must print, with … for anything.
//
// A line that runs "millrace serve" starts the server for the lines after it. Before any, they get
// a new server, and the README's $auth and $api. Every other host stands for a local one that answers 200.
type quickStart struct {
	page string
	// until is the heading at which to stop, if not the whole page is to be run.
	until string
	// before is what the page takes to have been done already.
	before string
}

var quickStarts = []quickStart{
	{page: "README.md"},
	{page: "docs/backup.md", before: "millrace streams create s; millrace rules add s otter; " +
		"millrace ingest posts.jsonl.gz; millrace import follows follows.csv"},
	{page: "docs/bluesky.md", until: "## 3. Publish"},
	{page: "docs/client.md"},
	{page: "docs/commands.md"},
	{page: "docs/customers.md"},
	{page: "docs/formats.md"},
	{page: "docs/identity.md"},
	{page: "docs/install.md"},
	{page: "docs/links.md"},
	{page: "docs/notifications.md"},
	{page: "docs/lists.md"},
	{page: "docs/percolator.md"},
	{page: "docs/ranking.md"},
	{page: "docs/reactions.md"},
	{page: "docs/relay.md"},
	{page: "docs/sources.md"},
	{page: "docs/spotlight.md", before: "millrace import places places.csv"},
	{page: "docs/threads.md"},
	{page: "docs/timelines.md"},
	{page: "docs/tokens.md"},
	{page: "docs/users.md"},
	{page: "docs/webhooks.md", before: "millrace streams create wildlife"},
	{page: "docs/x-api.md"},
}

// readersFiles are those that the pages take the reader to have.
var readersFiles = map[string]string{
	"rules.txt":          "otter\n",
	"posts.jsonl.gz":     `{"id":"p1","author":"ada","text":"An otter"}`,
	"history.jsonl.gz":   `{"id":"old","author":"bob","text":"Long ago","created_at":"2020-01-02T03:04:05Z"}`,
	"tweets.jsonl.gz":    `{"id_str":"20","text":"An otter","user":{"id_str":"7","screen_name":"ada"}}`,
	"page.json":          `{"data":[{"id":"21","text":"An otter","author_id":"7"}],"meta":{"result_count":1}}`,
	"blog.xml":           `<rss version="2.0"><channel><title>B</title><link>https://blog.example/</link><item><guid>1</guid><title>An otter</title></item></channel></rss>`,
	"subscriptions.opml": `<opml version="2.0"><body><outline text="A blog" xmlUrl="https://blog.example/feed"/></body></opml>`,
	"follows.csv":        "follower,followed\nada,bob\n",
	"places.csv":         "id,name,country,lat,lon,population\n1,Paris,FR,48.86,2.35,2130000\n",
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```\n(?:\n```(?:json|text)\n(.*?)^```\n)?")
	anyHost     = regexp.MustCompile(`\b(http|ws)s?://[\w.:-]+`)
	serveLine   = regexp.MustCompile(`^millrace serve\b[^#\n]*`)
	// notForATest changes the machine, or is a test itself. deploy/check-install covers the ways to install.
	notForATest = regexp.MustCompile(`^(sudo|git|go (install|get|test)|deploy/\S+|export \w+=\$\(sudo)\s`)
)

func TestTheManualsCommandsWork(t *testing.T) {
	t.Parallel()
	needsPrograms(t, "bash", "curl")
	for _, q := range quickStarts {
		t.Run(q.page, func(t *testing.T) {
			t.Parallel()
			r := newPageReader(t)
			page := readPage(t, q.page)
			if q.until != "" {
				require.Contains(t, page, q.until+"\n")
				page, _, _ = strings.Cut(page, q.until+"\n")
			}
			r.script = q.before + "\n"
			for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
				r.follow(block[1], block[2], block[3])
			}
			r.runScript()
			assert.Positive(t, r.followed, "the page has no commands")
		})
	}
}

func readPage(t *testing.T, name string) string {
	page, err := os.ReadFile(filepath.Join("..", "..", name))
	require.NoError(t, err)
	return string(page)
}

// pageReader types what a page says. Lines gather in script, as later ones use the variables of earlier ones.
type pageReader struct {
	*shell
	server        terminal
	otherHost     string
	script, shown string
	followed      int
}

func newPageReader(t *testing.T) *pageReader {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(other.Close)
	r := &pageReader{shell: newShell(t), otherHost: other.Listener.Addr().String()}
	for name, content := range readersFiles {
		content = r.local(content)
		if strings.HasSuffix(name, ".gz") {
			var zipped bytes.Buffer
			zipper := gzip.NewWriter(&zipped)
			_, _ = zipper.Write([]byte(content))
			require.NoError(t, zipper.Close())
			content = zipped.String()
		}
		r.write(name, content)
	}
	return r
}

// local points every URL at this test's own servers.
func (r *pageReader) local(text string) string {
	return anyHost.ReplaceAllStringFunc(text, func(url string) string {
		if url == "http://127.0.0.1:8750" {
			return r.server.URL
		}
		return anyHost.ReplaceAllString(url, "$1://"+r.otherHost)
	})
}

func (r *pageReader) follow(language, code, shown string) {
	switch {
	case language == "go" && strings.HasPrefix(code, "package main"):
		r.write("main.go", code)
		output, err := exec.CommandContext(r.t.Context(), "go", "build", "-o", filepath.Join(r.dir, "program"),
			filepath.Join(r.dir, "main.go")).CombinedOutput()
		require.NoError(r.t, err, "%s", output)
		code = `MILLRACE_KEY=$(cat millrace-data/admin.key) ./program` + "\n"
	case language != "sh":
		return
	}
	for line := range strings.Lines(strings.NewReplacer("go run ./cmd/millrace", "millrace", "\\\n", "", "…", "something").Replace(code)) {
		if notForATest.MatchString(line) {
			continue
		}
		r.followed++
		if command := serveLine.FindString(line); command != "" {
			r.runScript()
			r.start(command)
		} else {
			r.script += line
		}
	}
	r.shown += shown
}

func (r *pageReader) start(command string) {
	if r.server.stop != nil {
		printed, err := r.server.stop()
		require.NoError(r.t, err, printed)
	}
	r.env = []string{"MILLRACE_OUTBOUND_ALLOW=127.0.0.1"}
	r.server = r.serve(r.local(command))
	// The demo tells its user to export the first two. A tail ends, as if by Ctrl-C, once it has caught up.
	r.env = []string{"MILLRACE_URL=" + r.server.URL, "MILLRACE_KEY=" + r.server.Key, "MILLRACE_FOLLOW=false"}
	if _, data, elsewhere := strings.Cut(command, " --data "); elsewhere {
		r.env = append(r.env, "MILLRACE_DATA="+strings.Fields(data)[0])
	}
}

func (r *pageReader) runScript() {
	if strings.TrimSpace(r.script) == "" {
		return
	}
	if r.server.stop == nil {
		r.start("millrace serve")
		r.script = strings.Join(regexp.MustCompile(`(?m)^(auth|api)=.*\n`).FindAllString(readPage(r.t, "README.md"), -1), "") + r.script
	}
	var printed, complaints bytes.Buffer
	cmd := r.typed(`curl() { command curl --fail-with-body --no-progress-meter "$@"; }; set -x` + "\n" + r.local(r.script))
	cmd.Stdout, cmd.Stderr = &printed, &complaints
	require.NoError(r.t, cmd.Run(), "%s\n%s", &complaints, &printed)
	for line := range strings.Lines(r.shown) {
		assert.Regexp(r.t, strings.ReplaceAll(regexp.QuoteMeta(r.local(strings.TrimSpace(line))), "…", ".*"), printed.String())
	}
	r.script, r.shown = "", ""
}
