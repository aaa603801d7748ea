package native

import "github.com/millrace/millrace/internal/codec/jsonscan"

// Member returns the value of one member of a JSON object as it is written, or nothing. It reads no further than that.
func Member(object, name string) string {
	var in jsonscan.Cursor
	in.Reset(object)
	if in.Kind() != '{' {
		return ""
	}
	in.Enter()
	for field, more := in.Field(); more; field, more = in.Field() {
		if field == name {
			return in.Raw()
		}
	}
	return ""
}
