package server

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

func (c *Config) urlOf(listener net.Listener) string {
	if c.TLSCert != "" {
		return "https://" + listener.Addr().String()
	}
	return "http://" + listener.Addr().String()
}

// withTLS puts TLS on a listener, if the configuration asks for it.
func withTLS(listener net.Listener, c *Config) (net.Listener, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return listener, nil
	}
	if c.TLSCert == "" || c.TLSKey == "" {
		return nil, errors.New("give both --tls-cert and --tls-key; they may name one file that holds both")
	}
	files := &certificateFiles{config: c, checked: time.Now()}
	if err := files.load(); err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	// Not HTTP/2, where a write deadline ends a request even while nothing is being written, as in a long ingest.
	return tls.NewListener(listener, &tls.Config{GetCertificate: files.current, NextProtos: []string{"http/1.1"}}), nil
}

// certificateFiles gives the last good certificate that its files held. It compares their contents,
// as a renewal may swap a link, and need not change a file's time.
type certificateFiles struct {
	config *Config

	mu          sync.Mutex
	certificate *tls.Certificate
	chain, key  []byte
	checked     time.Time
	// failure was logged last, and is not logged again.
	failure string
}

func (f *certificateFiles) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.checked) < f.config.Upkeep {
		return f.certificate, nil
	}
	f.checked = time.Now()
	if err := f.load(); err == nil {
		f.failure = ""
	} else if err.Error() != f.failure {
		f.failure = err.Error()
		f.config.Logger.Error("cannot load the renewed certificate; the one before is still served", "error", err)
	}
	return f.certificate, nil
}

func (f *certificateFiles) load() error {
	chain, chainErr := os.ReadFile(f.config.TLSCert)
	key, keyErr := os.ReadFile(f.config.TLSKey)
	if err := cmp.Or(chainErr, keyErr); err != nil {
		return err
	}
	if f.certificate != nil && bytes.Equal(chain, f.chain) && bytes.Equal(key, f.key) {
		return nil
	}
	byteOrderMark := []byte("\ufeff")
	certificate, err := tls.X509KeyPair(bytes.TrimPrefix(chain, byteOrderMark), bytes.TrimPrefix(key, byteOrderMark))
	if err != nil {
		return err
	}
	f.certificate = &certificate
	f.chain = chain
	f.key = key
	if leaf := certificate.Leaf; f.config.Now().After(leaf.NotAfter) {
		f.config.Logger.Warn("the certificate has expired, so clients will refuse it", "expired", leaf.NotAfter)
	} else {
		f.config.Logger.Info("loaded the certificate", "names", leaf.DNSNames, "expires", leaf.NotAfter)
	}
	return nil
}
