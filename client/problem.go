package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// maxProblemBytes has room for a thousand bad rules.
const maxProblemBytes = 128 << 20

// Problem is a server's refusal. Find it in an error with [errors.AsType].
type Problem struct {
	// Status is the HTTP status, or 0 for the error event that ends a stream.
	Status int `json:"status"`
	// Code is stable, such as "post_not_found". It is empty if a proxy replied, or the comment relay.
	Code string `json:"code"`
	// Detail gives the cause and the cure, for people.
	Detail string `json:"detail"`
	// RetryAfter is set if the same request may succeed later.
	RetryAfter time.Duration `json:"-"`
	// BadRules lists the first 1,000 rules that were refused, for the code "invalid_rule".
	BadRules []BadRule `json:"-"`
	// Body is the whole problem, for the further fields that some have.
	Body []byte `json:"-"`
}

// BadRule says why a rule was refused.
type BadRule struct {
	// Index is its place among the rules to add, from 0.
	Index int `json:"index"`
	// Position is the fault's place in the rule, in characters from 1. It is 0 for a fault in the id or tag.
	Position int    `json:"position"`
	Message  string `json:"message"`
	Hint     string `json:"hint"`
}

func (p *Problem) Error() string {
	switch {
	case p.Status == 0:
		return fmt.Sprintf("%s (%s)", p.Detail, p.Code)
	case p.Code == "":
		return fmt.Sprintf("%s (%d)", p.Detail, p.Status)
	}
	return fmt.Sprintf("%s (%d %s)", p.Detail, p.Status, p.Code)
}

func readProblem(response *http.Response) *Problem {
	p := &Problem{Detail: "The reply is not Millrace's."}
	if location := response.Header.Get("Location"); location != "" {
		p.Detail = fmt.Sprintf("The request was redirected to %q. Check the server's URL, and that no id is empty.", location)
	}
	p.Body, _ = io.ReadAll(io.LimitReader(response.Body, maxProblemBytes)) // without a body, the status is still of use
	var said struct {
		Code, Detail string
		Message      string // the comment relay's word for the detail
		Errors       []BadRule
	}
	_ = json.Unmarshal(p.Body, &said) // a proxy's reply need not be JSON
	p.Code = said.Code
	p.Detail = cmp.Or(said.Detail, said.Message, p.Detail)
	if p.Code == "invalid_rule" {
		p.BadRules = said.Errors
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	p.Status = response.StatusCode
	p.RetryAfter = time.Duration(seconds) * time.Second
	return p
}
