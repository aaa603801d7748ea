//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/client"
)

// customerCase is rules that would harm every other stream, if nothing stopped them.
type customerCase struct {
	name, title string
	count       int
	// perRequest keeps a request under the limit on its size.
	perRequest int
	rule       func(n int) client.Rule
}

func customerCases() []customerCase {
	longTag := func(n int) client.Rule {
		return client.Rule{Value: "the", Tag: strconv.Itoa(n) + strings.Repeat("t", 1000)}
	}
	substrings := func(n int) client.Rule {
		var value strings.Builder
		value.WriteString("the")
		for i := range 3000 {
			fmt.Fprintf(&value, " -contains:zq%dx%d", n, i)
		}
		return client.Rule{Value: value.String()}
	}
	negation := func(n int) client.Rule { return client.Rule{Value: "lang:en -zq" + strconv.Itoa(n)} }
	return []customerCase{
		{"substrings", "rules of `the` and 3,000 `-contains:`", 500, 50, substrings},
		{"negations", "rules `lang:en -zqN`", 100_000, 25_000, negation},
		{"tags", "rules `the` with 1 KB tags", 10_000, 10_000, longTag},
		{"more-tags", "rules `the` with 1 KB tags", 100_000, 25_000, longTag},
	}
}

// requests returns the changes that add the case's rules.
func (cc *customerCase) requests() (bodies [][]byte, err error) {
	for first := 0; first < cc.count; first += cc.perRequest {
		var change client.RuleChange
		for n := first; n < first+cc.perRequest; n++ {
			change.Add = append(change.Add, cc.rule(n))
		}
		body, err := json.Marshal(change)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}

// addUntilRefused sends changes to the customer's stream until one is past a limit.
func addUntilRefused(ctx context.Context, c client.Client, bodies [][]byte) error {
	for _, body := range bodies {
		response, err := c.Do(ctx, http.MethodPost, client.Path("streams", "customer", "rules"), bytes.NewReader(body))
		if problem, ok := errors.AsType[*client.Problem](err); ok && strings.HasSuffix(problem.Code, "_limit") {
			return nil
		}
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return err
		}
	}
	return nil
}
