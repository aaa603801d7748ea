package archive

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// setAWSVariables leaves only these, so that no setting of the machine's can lead a test to a real service.
func setAWSVariables(t *testing.T, variables map[string]string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "MINIO_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range variables {
		t.Setenv(name, value)
	}
}

// awsMock is on loopback. It is the three services that give out a role's credentials, and a bucket.
type awsMock struct {
	*httptest.Server
	issued atomic.Int32
	// signedBy is the access key and the session token of the last request to the bucket.
	signedBy atomic.Value
}

func newAWSMock(t *testing.T, lifetime time.Duration) *awsMock {
	m := new(awsMock)
	issue := func(format string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, format, m.issued.Add(1), time.Now().Add(lifetime).UTC().Format(time.RFC3339))
		}
	}
	requiring := func(header, value string, next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(header) != value {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next(w, r)
		}
	}
	say := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
	}
	asJSON := issue(`{"Code":"Success","AccessKeyId":"role%d","SecretAccessKey":"s","Token":"session","Expiration":%q}`)
	const tokenHeader, roles = "X-Aws-Ec2-Metadata-Token", "GET /latest/meta-data/iam/security-credentials/"
	mux := http.NewServeMux()
	mux.Handle("PUT /latest/api/token", say("imds"))
	mux.Handle(roles+"{$}", requiring(tokenHeader, "imds", say("archiver")))
	mux.Handle(roles+"archiver", requiring(tokenHeader, "imds", asJSON))
	mux.Handle("GET /container", requiring("Authorization", "pod", asJSON))
	mux.Handle("POST /sts", issue(`<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/">
		<AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>role%d</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
		<SessionToken>session</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleWithWebIdentityResult>
		</AssumeRoleWithWebIdentityResponse>`))
	mux.HandleFunc("PUT /posts/f", func(_ http.ResponseWriter, r *http.Request) {
		_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		key, _, _ := strings.Cut(credential, "/")
		m.signedBy.Store(strings.TrimSpace(key + " " + r.Header.Get("X-Amz-Security-Token")))
	})
	m.Server = httptest.NewServer(mux)
	t.Cleanup(m.Close)
	return m
}

func (m *awsMock) open(t *testing.T) *Archive {
	return open(t, "s3://posts?region=us-east-1&endpoint="+m.URL)
}

func TestARolesCredentialsSignRequests(t *testing.T) {
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(token, []byte("pod"), 0o600))
	for name, test := range map[string]struct {
		variables map[string]string
		want      string
	}{
		"an instance": {map[string]string{"AWS_EC2_METADATA_SERVICE_ENDPOINT": "MOCK/"}, "role1 session"},
		"a container": {map[string]string{
			"AWS_CONTAINER_CREDENTIALS_FULL_URI":     "MOCK/container",
			"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": token,
		}, "role1 session"},
		"a web identity": {map[string]string{
			"AWS_WEB_IDENTITY_TOKEN_FILE": token,
			"AWS_ENDPOINT_URL_STS":        "MOCK/sts",
		}, "role1 session"},
		"keys come first": {map[string]string{
			"AWS_EC2_METADATA_SERVICE_ENDPOINT": "MOCK",
			"AWS_ACCESS_KEY_ID":                 "own",
			"AWS_SECRET_ACCESS_KEY":             "s",
		}, "own"},
		"turned off": {map[string]string{"AWS_EC2_METADATA_SERVICE_ENDPOINT": "MOCK", "AWS_EC2_METADATA_DISABLED": "true"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			mock := newAWSMock(t, time.Hour)
			for variable, value := range test.variables {
				test.variables[variable] = strings.Replace(value, "MOCK", mock.URL, 1)
			}
			setAWSVariables(t, test.variables)
			a := mock.open(t)
			for range 2 {
				require.NoError(t, a.Put(t.Context(), "f", []byte("x")))
				assert.Equal(t, test.want, mock.signedBy.Load())
			}
		})
	}
}

func TestARolesCredentialsAreRenewedAndTheirLackIsNamed(t *testing.T) {
	mock := newAWSMock(t, -time.Minute)
	setAWSVariables(t, map[string]string{"AWS_EC2_METADATA_SERVICE_ENDPOINT": mock.URL})
	a := mock.open(t)
	require.NoError(t, a.Put(t.Context(), "f", []byte("x")))
	first := mock.signedBy.Load()
	require.NoError(t, a.Put(t.Context(), "f", []byte("x")))
	assert.NotEqual(t, first, mock.signedBy.Load())

	setAWSVariables(t, map[string]string{"AWS_CONTAINER_CREDENTIALS_FULL_URI": mock.URL + "/container"})
	a = mock.open(t)
	require.ErrorContains(t, a.Probe(t.Context()), "no IAM role gave credentials: 401")
	assert.Equal(t, Failures{Writes: 1}, a.Failures())
}

// This is what keeps every test, whose buckets are all on loopback, away from a real metadata service.
func TestAWSsOwnAddressesAreOnlyForABucketAtAWS(t *testing.T) {
	for _, variable := range []string{"AWS_PROFILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_WEB_IDENTITY_TOKEN_FILE"} {
		setAWSVariables(t, map[string]string{variable: "/set"})
		for host, want := range map[string]bool{
			"s3.amazonaws.com":               true,
			"s3.cn-north-1.amazonaws.com.cn": true,
			"127.0.0.1:9000":                 false,
			"s3.amazonaws.com.example":       false,
		} {
			endpoint, asked := roleEndpoint(&url.URL{Host: host}) // which makes no request
			assert.Empty(t, endpoint)
			assert.Equal(t, want, asked, "%s with %s", host, variable)
		}
	}
}
