package native

// OwnField is the member that holds the cursor, and all else that Millrace adds, in an event of any format but native.
const OwnField = "millrace"

// AppendEnrichments adds a JSON object of enrichments, if there is one, to an open object.
func AppendEnrichments(dst, enrichments []byte) []byte {
	if len(enrichments) == 0 {
		return dst
	}
	dst = append(dst, `,"enrichments":`...)
	return append(dst, enrichments...)
}
