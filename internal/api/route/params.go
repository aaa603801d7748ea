package route

import (
	"net/http"
	"strconv"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

// BoolQuery returns a query parameter that is true or false, or absent if the request leaves it out.
func BoolQuery(r *http.Request, name string, absent bool) (bool, error) {
	query := r.URL.Query()
	if !query.Has(name) {
		return absent, nil
	}
	value, err := strconv.ParseBool(query.Get(name))
	if err != nil {
		return false, fault.New(fault.Malformed, "invalid_request", "Write %s=true or %[1]s=false.", name)
	}
	return value, nil
}

// PathID returns the id of a user, a feed or the like from a request's path.
func PathID(r *http.Request, name string) (string, error) {
	id := r.PathValue(name)
	return id, CheckID(id)
}

// CheckID refuses text that cannot be an id.
func CheckID(ids ...string) error {
	for _, id := range ids {
		if err := input.CheckID("it", id); err != nil {
			return fault.New(fault.Invalid, "invalid_request", "Nothing can have the id %s: %v.", input.Quote(id), err)
		}
	}
	return nil
}
