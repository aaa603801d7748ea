package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/millrace/millrace/client"
)

// trustFile is a flag that names a PEM file. Its client trusts those certificates and no others, and is nil without one.
type trustFile struct{ client *http.Client }

func (f *trustFile) UnmarshalText(path []byte) error {
	if len(path) == 0 {
		return nil
	}
	pem, err := os.ReadFile(string(path))
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\ufeff"))) {
		return fmt.Errorf("%s holds no certificate in PEM, which starts with -----BEGIN CERTIFICATE-----", path)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	f.client = &http.Client{Transport: transport}
	return nil
}

// tlsHint says what to do about an error that comes from TLS. It is empty for any other.
func tlsHint(err error) string {
	if _, private := errors.AsType[x509.UnknownAuthorityError](err); private {
		return "To trust a private certificate, name it or its authority's with --ca-cert."
	}
	if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Code == "" &&
		bytes.Contains(problem.Body, []byte("HTTP request to an HTTPS server")) {
		return "The server speaks HTTPS. Start --url or MILLRACE_URL with https://."
	}
	return ""
}
