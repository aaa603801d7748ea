package e2e_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// twoNodes returns a node that does everything, and one that only answers requests.
func twoNodes(t *testing.T) (a, b *testServer) {
	t.Parallel()
	st := newStores(t, 1)
	sameSite := func(s *testServer) { s.config.PublicURL = "http://feeds.example" }
	return start(t, st.node("a"), sameSite, allowLoopback), start(t, st.node("b", cluster.Web), sameSite, allowLoopback)
}

func TestEachNodeObeysAtOnceWhatAnotherHasAcknowledged(t *testing.T) {
	a, b := twoNodes(t)
	a.firehose("all")
	for i, pair := range [][2]*testServer{{a, b}, {b, a}} {
		here, there := pair[0], pair[1]
		ada := fmt.Sprint("ada", i)
		bob := fmt.Sprint("bob", i)
		first := fmt.Sprint("first", i)
		second := fmt.Sprint("second", i)
		_, cursor := there.replay("all", "")
		here.follows(ada, bob)
		here.says(bob, first, "")
		here.says(bob, second, "")
		assert.Equal(t, []string{second, first}, there.home(ada))
		// The store answers for a queue whose node is slow to.
		there.eventually(func() bool { return there.page(homeOf(ada)).tier == "queue" })

		here.call("PATCH /v1/posts/"+first, `{"text":"edited"}`).is(200)
		assert.Equal(t, "edited", there.page(homeOf(ada)).Items[1].Post.Text)
		here.call("DELETE /v1/posts/"+second, "").is(204)
		assert.Equal(t, []string{first}, there.page("/v1/users/"+ada+"/timeline?").ids())
		events, _ := here.replay("all", cursor)
		assert.NotContains(t, names(events), second)
		assert.Contains(t, names(events), first)
		here.relate("PUT "+bob+" blocks/"+ada, "")
		assert.Empty(t, there.page("/v1/users/"+ada+"/timeline?").ids())

		id, key := here.newKey(`{"scopes":["streams"]}`)
		reading := there.follow("all", "", "Authorization", key)
		here.call("DELETE /v1/keys/"+id, "").is(204)
		here.post("after"+id, "otter")
		there.call("GET /v1/streams", "", "Authorization", key).refused(401, "key_invalid")
		events, _ = reading.rest()
		assert.NotContains(t, names(events), "after"+id)

		_, session := here.signIn(adminKey)
		there.call("GET /console/api/v1/streams", "", session...).is(200)
		there.call("DELETE /console/session", "", session...).is(204)
		here.call("GET /console/api/v1/streams", "", session...).refused(401, "signed_out")
	}

	here := &town{testServer: a}
	there := &town{testServer: b}
	here.spot("POST /places", somePlaces).is(200)
	there.join("viewer", 0.1, "")
	assert.Empty(t, there.sees("viewer"))
	here.show("eve", 0.1, "")
	assert.Equal(t, "eve", there.sees("viewer"))
	here.relate("PUT eve blocks/viewer", "")
	assert.Empty(t, there.sees("viewer"))
}

func TestQuotasAndInvitationsAreExactAcrossNodes(t *testing.T) {
	a, b := twoNodes(t)
	blog := newMentioned(t)
	_, key := a.newKey(`{"scopes":["comments"],"user":"ada","daily_limit":3}`)
	var taken atomic.Int64
	var senders sync.WaitGroup
	for i := range 8 {
		senders.Go(func() {
			if got := []*testServer{a, b}[i%2].relay(key, "sendcomment.json", "url", blog.url+"/page", "comment",
				fmt.Sprint("Thought number ", i)); got.status != http.StatusTooManyRequests {
				assert.Equal(t, http.StatusOK, got.status, got.body)
				taken.Add(1)
			}
		})
	}
	senders.Wait()
	assert.EqualValues(t, 3, taken.Swap(0))

	spot := &town{testServer: a}
	spot.spot("POST /places", somePlaces).is(200)
	spot.spot("PUT /settings", `{"balance":{"category":"f"}}`).is(200)
	for i := range 12 {
		spot.join(fmt.Sprint("f", i), 0, `"category":"f"`)
	}
	for i := range 12 {
		senders.Go(func() {
			if got := []*testServer{a, b}[i%2].call("POST /v1/spotlight/invitations",
				fmt.Sprintf(`{"user":"f%d"}`, i)); got.status == http.StatusCreated {
				taken.Add(1)
			} else {
				assert.Contains(t, got.body, "no_place_free")
			}
		})
	}
	senders.Wait()
	assert.EqualValues(t, 3, taken.Load())
}

type nodeShare struct {
	Name                   string
	Rules, Queues, Fetches int
}

// shares asks until it has those of count nodes, since one that is slow to answer is left out.
func (s *testServer) shares(count int) (shares []nodeShare) {
	s.t.Helper()
	s.eventually(func() bool {
		shares = decode[struct{ Nodes []nodeShare }](s.call("GET /v1/insight/nodes", "").is(200)).Nodes
		return len(shares) == count
	})
	return shares
}

func TestWorkSpreadsOverNodesThatJoinAndGoesOnWhenTheyLeave(t *testing.T) {
	t.Parallel()
	const streams, readers, links = 64, 256, 40
	st := newStores(t, 1)
	first, short := startWithShortener(t, patience, st.node("n0"))
	for i := range streams {
		first.stream(fmt.Sprint("s", i), "otter")
	}
	first.enriched("rich", "", "url:page")
	var follows strings.Builder
	for i := range readers {
		fmt.Fprintf(&follows, "u%d,ada\n", i)
	}
	first.call("POST /v1/follows", "follower,followed\n"+follows.String()).is(200)

	nodes := []*testServer{first}
	fetched := map[string]int{}
	var sent []string
	send := func(through *testServer) {
		for range links {
			sent = append(sent, fmt.Sprint("p", len(sent)))
			through.ingest(line(sent[len(sent)-1], "otter "+short.URL+"/"+sent[len(sent)-1]))
		}
		assert.Equal(t, sent, through.all("rich"))
		for i := range 8 {
			assert.Equal(t, sent, through.all(fmt.Sprint("s", i)))
		}
	}
	for _, count := range []int{1, 2, 4} {
		for len(nodes) < count {
			nodes = append(nodes, start(t, st.node(fmt.Sprint("n", len(nodes))), allowLoopback, func(s *testServer) {
				s.config.Links = first.config.Links
			}))
		}
		last := nodes[count-1]
		var settled []nodeShare
		last.eventually(func() bool {
			rules, queues := 0, 0
			for i := range readers {
				last.page(fmt.Sprintf("/v1/users/u%d/timeline?limit=1", i))
			}
			settled = last.shares(count)
			for _, share := range settled {
				rules = rules + share.Rules
				queues = queues + min(share.Queues, readers*5/4/count)
			}
			return rules == streams+1 && queues == readers
		})
		for _, share := range settled {
			assert.InEpsilon(t, streams/count, share.Rules, 0.4, "%d nodes: %+v", count, share)
			assert.InEpsilon(t, readers/count, share.Queues, 0.3, "%d nodes: %+v", count, share)
		}
		send(last)
		for _, share := range last.shares(count) {
			assert.InDelta(t, links/count, share.Fetches-fetched[share.Name], 1, "%d nodes: %+v", count, share)
			fetched[share.Name] = share.Fetches
		}
	}
	first.eventually(func() bool { return decode[struct{ Rules int }](first.call("GET /v1/stats", "")).Rules == streams+1 })

	stays := nodes[3]
	live := stays.follow("s0", "")
	for _, n := range nodes[:3] {
		n.stop()
	}
	send(stays)
	assert.Equal(t, sent[len(sent)-links:], names(live.take(links)))
	assert.Equal(t, reversed(sent), stays.home("u0"))
}

func TestANodeWithoutTheRoleWebServesOnlyItself(t *testing.T) {
	t.Parallel()
	st := newStores(t, 1)
	s := start(t, st.node("q", cluster.Queue))
	s.call("GET /healthz", "").is(200)
	s.call("GET /readyz", "").refused(503, "cluster_unavailable")
	// Whatever refuses here also waits for the cluster on a node that has the role.
	for _, request := range []string{"GET /v1/streams", "POST /api/sendcomment.json", "GET /account", "GET /comments/c", "GET /console/"} {
		got := s.call(request, "").is(404)
		assert.True(t, strings.Contains(got.body, "lacks the role web") || request == "GET /console/", "%s: %s", request, got.body)
	}
	start(t, st.node("p", cluster.Pipeline))
	s.eventually(func() bool { return s.call("GET /readyz", "").status == 200 })
	metrics := s.call("GET /metrics", "").is(200).body
	assert.Contains(t, metrics, `millrace_cluster_shards{duty="queues"} 64`)
	assert.Contains(t, metrics, "millrace_cluster_unheld_shards 32\n", "those of matchers and workers")
}

func TestNodesThatStartTogetherAgree(t *testing.T) {
	t.Parallel()
	st := newStores(t, 2)
	nodes := make([]*testServer, 3)
	var starting sync.WaitGroup
	for i := range nodes {
		starting.Go(func() { nodes[i] = start(t, st.node(fmt.Sprint("n", i))) })
	}
	starting.Wait()
	nodes[0].firehose("all")
	nodes[1].post("p", "otter")
	assert.Equal(t, []string{"p"}, nodes[2].all("all"))

	c := nodes[0].config
	c.Databases = []string{c.Databases[1], c.Databases[0]}
	assert.ErrorContains(t, server.Serve(t.Context(), c, nil), "order")
}

func TestANodeNeedsWhatAllMustShare(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*server.Config){
		"--database":  func(c *server.Config) { c.Databases = nil },
		"--admin-key": func(c *server.Config) { c.AdminKey = "" },
		"--archive":   func(c *server.Config) { c.ArchiveAfter = time.Hour },
		"--nats":      func(c *server.Config) { c.Cluster = server.ClusterConfig{Roles: cluster.Roles()} },
	} {
		c := server.Config{AdminKey: adminKey, Databases: []string{"unused"}}
		c.Cluster.NATS.URLs = []string{"unused"}
		change(&c)
		assert.ErrorContains(t, server.Serve(t.Context(), c, nil), want)
	}
}

func TestNATSWithAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	const password = "pass/word"
	holder := httptest.NewTLSServer(nil) // for its certificate
	holder.Close()
	st := stores{databases: sqldbtest.URLs(t, 1), archive: t.TempDir(),
		nats: outsideNATS(t, &natsserver.Options{Username: "millrace", Password: password,
			TLSConfig: &tls.Config{Certificates: holder.TLS.Certificates, MinVersion: tls.VersionTLS12}})}
	address, err := url.Parse(st.nats.URLs[0])
	require.NoError(t, err)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: holder.Certificate().Raw}), 0o600))
	as := func(user string) []string { return []string{"tls://" + user + "@" + address.Host} }
	st.nats.URLs = as(url.UserPassword("millrace", password).String())
	st.nats.CA = ca
	s := start(t, st.node("n"))
	s.post("p", "otter")
	assert.NotContains(t, s.logs.String(), "word")

	for want, change := range map[string]func(*server.ClusterConfig){
		"certificate":    func(c *server.ClusterConfig) { c.NATS.CA = "" },
		"Authorization":  func(c *server.ClusterConfig) { c.NATS.URLs = as("millrace:wrong") },
		"percent-encode": func(c *server.ClusterConfig) { c.NATS.URLs = as("millrace:" + password) },
	} {
		c := s.config
		change(&c.Cluster)
		err := server.Serve(t.Context(), c, nil)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "pass/")
	}
}
