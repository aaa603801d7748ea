package archive

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// findCredentials returns the keys in the location, or else those in the environment, or else an IAM role's.
// It makes no request. With none of the three, requests go unsigned.
func findCredentials(user *url.Userinfo, s3 *url.URL) (*credentials.Credentials, error) {
	if secret, ok := user.Password(); ok {
		return credentials.NewStaticV4(user.Username(), secret, ""), nil
	}
	if user != nil {
		return nil, errors.New("it has an access key but no secret; write s3://KEY:SECRET@BUCKET")
	}
	environment := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.EnvMinio{}})
	keys, err := environment.GetWithContext(nil)
	if err != nil || keys.AccessKeyID != "" {
		return environment, err
	}
	endpoint, ok := roleEndpoint(s3)
	if !ok {
		return environment, nil
	}
	client := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{Proxy: proxyForTLS}}
	return credentials.New(&role{credentials.IAM{Client: client, Endpoint: endpoint}}), nil
}

// roleEndpoint says whether to ask for a role's credentials, and where. An empty endpoint is AWS's usual address,
// which is asked only for a bucket at AWS: any other S3 server has no use for a role that its operator did not name.
// The variables and their order are those of AWS's own clients.
func roleEndpoint(s3 *url.URL) (endpoint string, ok bool) {
	switch {
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		endpoint = os.Getenv("AWS_ENDPOINT_URL_STS")
	case os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") != "":
	case os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		endpoint = os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		return "", false
	default:
		endpoint = strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
	}
	atAWS := strings.HasSuffix(strings.TrimSuffix(s3.Hostname(), ".cn"), ".amazonaws.com")
	return endpoint, endpoint != "" || atAWS
}

// proxyForTLS keeps a proxy away from metadata services, which are local to the machine and speak plain HTTP.
func proxyForTLS(r *http.Request) (*url.URL, error) {
	if r.URL.Scheme != "https" {
		return nil, nil
	}
	return http.ProxyFromEnvironment(r)
}

// role is an IAM role whose errors say why it was asked.
type role struct{ credentials.IAM }

func (r *role) RetrieveWithCredContext(c *credentials.CredContext) (credentials.Value, error) {
	keys, err := r.IAM.RetrieveWithCredContext(c)
	if err != nil {
		return keys, fmt.Errorf("AWS_ACCESS_KEY_ID is not set, and no IAM role gave credentials: %w", err)
	}
	return keys, nil
}
