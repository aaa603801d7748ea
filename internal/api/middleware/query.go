package middleware

import (
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

// CheckQuery refuses a query that a route under /v1 would pass over in part: a caller who mistypes a filter must not
// get an unfiltered answer. An empty value ("name=") asks for nothing, and is let through under any name.
//
// Open routes are left alone, as pages add parameters to a script's URL to defeat caches. So are the routes that copy
// another service, whose clients send whatever that one takes.
func CheckQuery(rt *route.Route, rawQuery string) error {
	if rt.Open || !strings.HasPrefix(rt.Path, "/v1/") {
		return nil
	}
	for pair := range strings.SplitSeq(rawQuery, "&") {
		rawName, rawValue, hasValue := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		_, valueErr := url.QueryUnescape(rawValue)
		switch {
		case nameErr != nil || valueErr != nil || strings.Contains(pair, ";"): // net/url drops these in silence
			return fault.New(fault.Malformed, "invalid_request",
				"The query parameter %s cannot be read. Percent-encode its value, with %%25 for %% and %%3B for a semicolon.",
				input.Quote(rawName))
		case pair == "" || hasValue && rawValue == "":
		case !takes(rt, name):
			return unknownParameter(rt, name)
		}
	}
	return nil
}

func takes(rt *route.Route, name string) bool {
	declared := slices.ContainsFunc(rt.Parameters, func(p *huma.Param) bool { return p.In == "query" && p.Name == name })
	return declared || rt.TakesTokens() && name == "token"
}

func unknownParameter(rt *route.Route, name string) error {
	var known []string
	for _, p := range rt.Parameters {
		if p.In == "query" {
			known = append(known, p.Name)
		}
	}
	takes := "none"
	if len(known) > 0 {
		takes = strings.Join(known, ", ")
	}
	return fault.New(fault.Malformed, "unknown_parameter", "This route has no query parameter %s. It takes %s.",
		input.Quote(name), takes)
}
