// Package wire declares the JSON bodies that stand for other packages' types, with the tags that describe and
// validate them. A type's name is its schema's name in the OpenAPI document.
package wire

// Map converts each item of a list.
func Map[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
