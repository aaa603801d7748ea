package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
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
