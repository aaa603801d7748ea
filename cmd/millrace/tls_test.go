package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// selfSigned returns a certificate for this machine, and its key.
func selfSigned(t *testing.T) (certificate, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE",
		Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func TestTLS(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	first, firstKey := selfSigned(t)
	second, secondKey := selfSigned(t)
	sh.write("first.pem", first)
	sh.write("second.pem", "\ufeff"+strings.ReplaceAll(second, "\n", "\r\n"))
	sh.write("cert.pem", first)
	sh.write("key.pem", secondKey)
	for flags, want := range map[string]string{
		"--tls-cert cert.pem":                    "give both",
		"--tls-cert cert.pem --tls-key key.pem":  "does not match",
		"--tls-cert cert.pem --tls-key lost.pem": "lost.pem: no such file",
	} {
		assert.Contains(t, sh.run("", strings.Fields("serve --listen 127.0.0.1:0 --data refused "+flags)...).stderr, want)
	}

	sh.write("key.pem", firstKey)
	server := startServer(t, filepath.Join(sh.dir, defaultData), "--admin-key=", "--tls-cert",
		filepath.Join(sh.dir, "cert.pem"), "--tls-key", filepath.Join(sh.dir, "key.pem"))
	require.Regexp(t, "^https://", server.URL)
	sh.env = []string{"MILLRACE_URL=" + server.URL} // the key is the data folder's
	sh.ok("streams", "create", "s", "--kind", "firehose", "--ca-cert", "first.pem")
	for _, args := range []string{"stats", "stats --ca-cert second.pem", "tail s"} {
		assert.Regexp(t, "unknown authority.*\n.*--ca-cert", sh.run("", strings.Fields(args)...).stderr, args)
	}
	assert.Contains(t, sh.run("", "stats", "--ca-cert", "key.pem").stderr, "holds no certificate")
	assert.Contains(t, sh.run("", "stats", "--url", strings.TrimPrefix(server.URL, "https://")).stderr, "speaks HTTPS")

	// A renewal writes one file and then the other.
	sh.write("cert.pem", second)
	for began := time.Now(); time.Since(began) < 1200*time.Millisecond; time.Sleep(200 * time.Millisecond) {
		sh.ok("stats", "--ca-cert", "first.pem")
	}
	sh.write("key.pem", secondKey)
	sh.env = append(sh.env, "MILLRACE_CA_CERT=second.pem")
	require.Eventually(t, func() bool { return sh.run("", "stats").code == 0 }, 2*time.Minute, 200*time.Millisecond)
	assert.Contains(t, sh.ok("tail", "s", "--no-follow", "--checkpoints"), "checkpoint")
}
