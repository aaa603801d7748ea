package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/base/retry"
)

const (
	secretPrefix = "whsec_"
	sendTimeout  = 30 * time.Second
	// grace is how long a request that is under way may still take once its webhook is told to stop. It spares most
	// repeats.
	grace = 2 * time.Second

	firstPause, longestPause = time.Second, 5 * time.Minute
	longestRetryAfter        = time.Hour
)

// NewSecret returns a signing secret.
func NewSecret() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

func parseSecret(secret string) (key []byte, err error) {
	encoded, ok := strings.CutPrefix(secret, secretPrefix)
	key, err = base64.StdEncoding.DecodeString(encoded)
	if !ok || err != nil || len(key) < 24 || len(key) > 64 {
		return nil, errors.New("it must be whsec_ and then 24 to 64 random bytes in base64")
	}
	return key, nil
}

// rejection is an answer that is not a success.
type rejection struct {
	status     int
	retryAfter time.Duration
	// final is set if trying again is of no use.
	final bool
}

func (r *rejection) Error() string {
	message := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", r.status, http.StatusText(r.status)))
	if r.status/100 == 3 {
		message += "; redirects are not followed, so give the final URL"
	}
	return message
}

// answer is a receiver's reply, with as much of its body as came at once.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// send makes one attempt, and returns how long the receiver then wants to rest. Any answer but a 2xx is a *rejection.
func send(
	ctx context.Context, client *outbound.Client, to *Settings, id string, body []byte, now time.Time,
) (rest time.Duration, err error) {
	a, err := postSigned(ctx, client, to.URL, to.Secret, id, body, now)
	switch {
	case err != nil:
		return 0, err
	case a.status/100 != 2:
		return 0, to.Format.rejectionOf(a, now)
	}
	return to.Format.restAfter(a), nil
}

// Post makes one attempt, as Standard Webhooks describes, and returns the answer with its Retry-After. Its error
// never holds the URL.
func Post(
	ctx context.Context, client *outbound.Client, url, secret, id string, body []byte, now time.Time,
) (status int, wait time.Duration, err error) {
	a, err := postSigned(ctx, client, url, secret, id, body, now)
	if err != nil {
		return 0, 0, err
	}
	return a.status, RetryAfter(a.header.Get("Retry-After"), now), nil
}

func postSigned(
	ctx context.Context, client *outbound.Client, url, secret, id string, body []byte, now time.Time,
) (*answer, error) {
	key, err := parseSecret(secret)
	if err != nil {
		return nil, err
	}
	attempt, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	request, err := http.NewRequestWithContext(attempt, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, outbound.Cause(err)
	}
	timestamp := strconv.FormatInt(now.Unix(), 10)
	signature := hmac.New(sha256.New, key)
	signature.Write([]byte(id + "." + timestamp + "."))
	signature.Write(body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(signature.Sum(nil)))
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := client.Chain(outbound.Limits{Time: sendTimeout, Bytes: 64 << 10}).Do(request)
	if err != nil {
		return nil, outbound.Cause(err)
	}
	defer response.Body.Close()
	// The status is the answer. The body may say when to try again, and frees the connection, but is not worth a wait.
	defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
	start, _ := io.ReadAll(response.Body)
	return &answer{response.StatusCode, response.Header, start}, nil
}

// RetryAfter returns the wait that the header asks for, up to an hour.
func RetryAfter(header string, now time.Time) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return min(date.Sub(now), longestRetryAfter)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // zero if it is not a number, and the largest if too large
	return min(time.Duration(seconds)*time.Second, longestRetryAfter)
}

func backoff(failures int) time.Duration {
	return retry.Backoff{First: firstPause, Longest: longestPause}.Jittered(failures)
}
