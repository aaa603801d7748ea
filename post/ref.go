package post

import "encoding/json"

// Ref points at another post. In JSON it is that post's id, or the post itself
// when it came along.
type Ref struct {
	ID string
	// Post is nil when only the id is known.
	Post *Post
}

// MarshalJSON writes the post if there is one, and otherwise the id.
func (r Ref) MarshalJSON() ([]byte, error) {
	if r.Post != nil {
		return json.Marshal(r.Post)
	}
	return json.Marshal(r.ID)
}

// UnmarshalJSON reads an id or a post.
func (r *Ref) UnmarshalJSON(data []byte) error {
	*r = Ref{}
	if len(data) > 0 && data[0] == '"' {
		return json.Unmarshal(data, &r.ID)
	}
	r.Post = new(Post)
	err := json.Unmarshal(data, r.Post)
	r.ID = r.Post.ID
	return err
}
