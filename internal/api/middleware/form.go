package middleware

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/base/fault"
)

// maxFormBytes holds the longest comment with every byte percent-encoded.
const maxFormBytes = 256 << 10

// ReadForm reads a request's query and its form, of either encoding.
func (b *Bodies) ReadForm(w http.ResponseWriter, r *http.Request, timeout time.Duration) error {
	body := b.Meter(w, r, maxFormBytes, timeout)
	defer body.Release()
	r.Body = io.NopCloser(body)
	err := r.ParseForm()
	if err == nil {
		if err = r.ParseMultipartForm(maxFormBytes); errors.Is(err, http.ErrNotMultipart) {
			err = nil
		}
	}
	_, over := errors.AsType[*http.MaxBytesError](err)
	refusal, refused := errors.AsType[*fault.Error](err)
	switch {
	case over:
		return fault.New(fault.TooLarge, "too_large", "the form is over the limit of 256 KiB")
	case refused:
		return refusal
	case err != nil:
		return fault.New(fault.Malformed, "invalid_form", "the form cannot be read (%.100s); percent-encode each value",
			err.Error())
	case strings.Contains(r.Header.Get("Content-Type"), "json") && r.ContentLength != 0 && len(r.Form) == 0:
		return respond.NewProblem(http.StatusUnsupportedMediaType, "invalid_form",
			"send the params as form fields, not as JSON")
	}
	return nil
}
