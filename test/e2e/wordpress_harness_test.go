package e2e_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// wordPress is Debian's, on MariaDB with no network, behind a proxy on loopback.
type wordPress struct {
	t                 *testing.T
	dir, url          string
	admin, subscriber string
	// onPosted, if set, is called once WordPress has stored a comment and before its answer is passed on.
	onPosted atomic.Pointer[func()]
	posts    atomic.Int64
	// loseAnswer turns the next success into a gateway's failure.
	loseAnswer atomic.Bool
}

// runUntil starts a program, and returns the first match in what it says on standard error.
func runUntil(t *testing.T, cmd *exec.Cmd, ready string) string {
	said, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	var all strings.Builder
	for lines := bufio.NewScanner(said); lines.Scan(); all.WriteString(lines.Text() + "\n") {
		if found := regexp.MustCompile(ready).FindString(lines.Text()); found != "" {
			go func() { _, _ = io.Copy(io.Discard, said) }()
			return found
		}
	}
	t.Fatalf("%s ended:\n%s", cmd.Path, &all)
	return ""
}

func startWordPress(t *testing.T) *wordPress {
	php := needProgram(t, "php")
	mariadb := needProgram(t, "/usr/sbin/mariadbd")
	if _, err := os.Stat("/usr/share/wordpress"); err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("install wordpress, as .ci/run does")
	}
	scratch, err := os.MkdirTemp("", "wp") // short, for the socket's sake
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(scratch) })
	me, err := user.Current()
	require.NoError(t, err)
	w := &wordPress{t: t, dir: scratch}
	// Following links, of which .htaccess may dangle.
	w.run("sh", "-c", "mkdir site db db/blog && cp -rL /usr/share/wordpress/* site")
	socket := filepath.Join(scratch, "socket")
	runUntil(t, exec.CommandContext(t.Context(), mariadb, "--no-defaults", "--user="+me.Username,
		"--datadir="+filepath.Join(scratch, "db"), "--socket="+socket,
		"--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"), "ready for connections")

	w.dir = filepath.Join(scratch, "site")
	inner, err := url.Parse(runUntil(t, exec.CommandContext(t.Context(), php, "-S", "127.0.0.1:0", "-t", w.dir), `http://127\.0\.0\.1:\d+`))
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(inner)
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Request.Method == http.MethodPost {
			w.posts.Add(1)
			if hook := w.onPosted.Swap(nil); hook != nil {
				(*hook)()
			}
			if response.StatusCode == http.StatusCreated && w.loseAnswer.Swap(false) {
				response.StatusCode = http.StatusBadGateway
			}
		}
		return nil
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	w.url = front.URL
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, "wp-config.php"), fmt.Appendf(nil, `<?php
foreach (['DB_NAME' => 'blog', 'DB_USER' => 'root', 'DB_PASSWORD' => '', 'DB_HOST' => 'localhost:%s', 'DB_CHARSET' => 'utf8mb4', 'WP_HOME' => '%s', 'WP_SITEURL' => '%[2]s',
  'WP_ENVIRONMENT_TYPE' => 'local', 'WP_HTTP_BLOCK_EXTERNAL' => true, 'DISABLE_WP_CRON' => true] as $name => $value) define($name, $value);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';`, socket, w.url), 0o600))
	installer, err := filepath.Abs("testdata/wordpress.php")
	require.NoError(t, err)
	passwords := strings.Fields(w.run(php, installer))
	require.Len(t, passwords, 2)
	w.admin, w.subscriber = passwords[0], passwords[1]
	return w
}

func (w *wordPress) run(program string, args ...string) string {
	w.t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = w.dir, &complaints
	out, err := cmd.Output()
	require.NoError(w.t, err, "%s%s", out, &complaints)
	return string(out)
}

// php runs code inside WordPress.
func (w *wordPress) php(code string) string {
	w.t.Helper()
	return w.run("php", "-r", `require 'wp-load.php'; add_filter('pre_wp_mail', '__return_true'); `+code)
}

func (w *wordPress) site(username, password string) string {
	return fmt.Sprintf(`{"kind":"wordpress","url":%q,"username":%q,"password":%q}`, w.url, username, password)
}
