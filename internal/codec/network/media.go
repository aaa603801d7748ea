package network

import (
	"strconv"

	"github.com/millrace/millrace/internal/codec/native"
)

// sizeIn reads an object with a width and a height. It gives zeros for anything else, as no post is worth losing for them.
func sizeIn(object string) (width, height int) {
	w, widthErr := strconv.ParseUint(native.Member(object, "width"), 10, 31)
	h, heightErr := strconv.ParseUint(native.Member(object, "height"), 10, 31)
	if widthErr != nil || heightErr != nil {
		return 0, 0
	}
	return int(w), int(h)
}
