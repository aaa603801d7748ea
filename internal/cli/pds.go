package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/atproto"
)

// pdsSession is an account that has logged in at its personal data server, which holds its Bluesky records.
type pdsSession struct {
	address string
	DID     string `json:"did"`
	Token   string `json:"accessJwt"`
}

// pdsError is a refusal by that server.
type pdsError struct {
	status  int
	Name    string `json:"error"`
	Message string `json:"message"`
}

func (e *pdsError) Error() string {
	return fmt.Sprintf("it answered %d %.200q", e.status, cmp.Or(e.Message, e.Name, http.StatusText(e.status)))
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

// parsePDS reads a server's address, which may be only its host.
func parsePDS(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())) {
		return nil, errors.New("--pds must start with https://, as the password is sent there")
	}
	return u, nil
}

func logIn(ctx context.Context, pds *url.URL, handle, password string) (*pdsSession, error) {
	s := &pdsSession{address: pds.String()}
	handle = strings.TrimPrefix(strings.TrimSpace(handle), "@")
	credentials := map[string]string{"identifier": handle, "password": strings.TrimSpace(password)}
	err := procedure(ctx, s, "com.atproto.server.createSession", &credentials, s)
	if err == nil && !atproto.IsDID(s.DID) {
		err = errors.New("its reply names no account")
	}
	if err != nil {
		return nil, fmt.Errorf("logging in at %s: %w. Check --handle and --pds, and use an app password", pds.Host, err)
	}
	return s, nil
}

// recordWrite names a feed's record, and holds it unless it is to be deleted.
type recordWrite struct {
	Repo       string             `json:"repo"`
	Collection string             `json:"collection"`
	Key        string             `json:"rkey"`
	Record     *atproto.Generator `json:"record,omitzero"`
}

// generator returns a feed's record, which is empty if there is none.
func (s *pdsSession) generator(ctx context.Context, name string) (atproto.Generator, error) {
	var found struct {
		Value atproto.Generator `json:"value"`
	}
	query := url.Values{"repo": {s.DID}, "collection": {atproto.Generators}, "rkey": {name}}
	err := call(ctx, s, "com.atproto.repo.getRecord?"+query.Encode(), "", nil, &found)
	// Servers differ in how they say that there is none.
	if refusal, ok := errors.AsType[*pdsError](err); ok && refusal.status < http.StatusInternalServerError {
		return atproto.Generator{}, nil
	}
	return found.Value, err
}

func (s *pdsSession) putGenerator(ctx context.Context, name string, record *atproto.Generator) error {
	return procedure(ctx, s, "com.atproto.repo.putRecord", &recordWrite{s.DID, atproto.Generators, name, record},
		new(struct{}))
}

func (s *pdsSession) deleteGenerator(ctx context.Context, name string) error {
	return procedure(ctx, s, "com.atproto.repo.deleteRecord", &recordWrite{s.DID, atproto.Generators, name, nil},
		new(struct{}))
}

// upload returns the blob by which a record refers to some data.
func (s *pdsSession) upload(ctx context.Context, mediaType string, data []byte) (jsontext.Value, error) {
	var uploaded struct {
		Blob jsontext.Value `json:"blob"`
	}
	err := call(ctx, s, "com.atproto.repo.uploadBlob", mediaType, data, &uploaded)
	return uploaded.Blob, err
}

func procedure[In, Out any](ctx context.Context, s *pdsSession, method string, in *In, out *Out) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return call(ctx, s, method, "application/json", body, out)
}

// call makes a query, or with a body calls a procedure.
func call[Out any](ctx context.Context, s *pdsSession, method, mediaType string, body []byte, out *Out) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.address+"/xrpc/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if body != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", mediaType)
	}
	if s.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.Token)
	}
	// A redirect would take the password to a host that the user has not named.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Timeout: time.Minute, CheckRedirect: stay}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if response.StatusCode != http.StatusOK {
		refusal := &pdsError{status: response.StatusCode}
		_ = json.Unmarshal(reply, refusal) // the status is enough
		return refusal
	}
	if err != nil || len(reply) == 0 {
		return err
	}
	return json.Unmarshal(reply, out)
}
