package tabular

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRequestsAndEndedFollowsAreNotInForce(t *testing.T) {
	t.Parallel()
	const follow, not, request, unclear = "follow", "not", "request", "unclear"
	for file, want := range map[string][]string{
		"follower,followed,status\na,b,accepted\na,c,Pending\na,d, REJECTED\na,e,\na,f,2\n":     {follow, request, not, follow, unclear},
		"\ufeffState;Follower;Followed\r\nactive;a;b\r\nrequested;a;c\r\n":                      {follow, request},
		"follower,followed,pending,accepted_at,deleted\na,b,1,,\na,c,1,,1\na,d,0,2020-01-02,\n": {request, not, follow},
		"follower,followed,is_approved\na,b,t\na,c,f\na,d,0\na,e\n":                             {follow, not, not, not},
		"follower\tfollowed\tdeleted_at\na\tb\t\\N\na\tc\t2020-01-02\na\td\t0000-00-00\n":       {follow, not, follow},
		`{"follower":"a","followed":"b","status":"accepted","deleted_at":null}
		{"follower":"a","followed":"b","Status":"pending"}
		{"follower":"a","followed":"b","acceptedAt":null}
		{"follower":"a","followed":"b","status":1}`: {follow, request, not, unclear},
	} {
		var got []string
		for f, err := range ReadFollows(strings.NewReader(file)) {
			require.NoError(t, err)
			switch {
			case f.Err != nil:
				assert.ErrorContains(t, f.Err, "does not say whether this is a follow")
				got = append(got, unclear)
			case f.Pending:
				got = append(got, request)
			case f.NotInForce:
				got = append(got, not)
			default:
				got = append(got, follow)
			}
		}
		assert.Equal(t, want, got, file)
	}
}
