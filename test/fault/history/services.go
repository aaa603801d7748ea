package history

import "slices"

func (c *checker) checkViews() {
	for _, view := range c.Views {
		for i, user := range view.Shown {
			if slices.Contains(view.Shown[:i], user) {
				c.fail("doubled", "%s showed %s twice in %s's spotlight at %v", view.Node, user, view.User, view.Got)
			}
			if c.blocked(view.User, user, view.Asked, view.Got).must {
				c.fail("blocked", "%s showed %s in %s's spotlight at %v, having been asked at %v", view.Node, user, view.User,
					view.Got, view.Asked)
			}
		}
	}
}

func (c *checker) checkKeys() {
	for _, key := range c.Keys {
		for _, use := range key.Uses {
			if use.Accepted && key.Revoked.Acked < use.Asked {
				c.fail("revoked", "%s accepted the key %s when asked at %v, though it was revoked at %v", use.Node, key.ID,
					use.Asked, key.Revoked.Acked)
			} else if !use.Accepted && use.Got < key.Revoked.Sent {
				c.fail("lost", "%s refused the key %s at %v, before it was revoked", use.Node, key.ID, use.Got)
			}
		}
		for _, item := range key.Streamed {
			if v, _ := c.written(item.Event); key.Revoked.Acked < v.Sent {
				c.fail("revoked", "%s streamed %v, sent at %v, to the key %s, which was revoked at %v", item.Node, item.Event,
					v.Sent, key.ID, key.Revoked.Acked)
			}
		}
	}
	if q := c.Quota; q.Granted > q.Limit || q.Refused > 0 && q.Granted+q.Unsure < q.Limit {
		c.fail("miscounted", "a daily limit was not exact: %+v", q)
	}
}

func (c *checker) checkEntries() {
	listed := map[string]Entry{}
	made := map[string]int{}
	for _, entry := range c.Entries {
		if other, twice := listed[entry.Payment]; twice {
			c.fail("doubled", "the payment %s has the entries %s and %s", entry.Payment, other.ID, entry.ID)
			continue
		}
		listed[entry.Payment] = entry
		if entry.State != "showing" && entry.State != "resting" {
			c.fail("stuck", "the entry for the payment %s is %s", entry.Payment, entry.State)
		}
	}
	bought := map[string]bool{}
	for _, purchase := range c.Purchases {
		bought[purchase.Payment] = true
		if entry := listed[purchase.Payment]; entry.ID != purchase.ID || entry.User != purchase.User {
			c.fail("lost", "the payment %s was acknowledged as %+v, but is listed as %+v", purchase.Payment, purchase, entry)
		}
		if purchase.New {
			made[purchase.Payment]++
			if made[purchase.Payment] > 1 {
				c.fail("doubled", "the payment %s got a second 201", purchase.Payment)
			}
		}
	}
	for _, entry := range c.Entries {
		if !bought[entry.Payment] {
			c.fail("invented", "nobody paid for %+v", entry)
		}
	}
}

func (c *checker) checkComments() {
	ids := map[string]string{}
	for _, comment := range c.Comments {
		if id, again := ids[comment.Text]; again && id != comment.ID {
			c.fail("doubled", "the comment %q was acknowledged as %s and as %s", comment.Text, id, comment.ID)
			continue
		}
		ids[comment.Text] = comment.ID
	}
	// A blog may be sent a comment again, under the same id.
	for _, place := range []struct {
		name     string
		comments []Comment
	}{{"the relay", c.Stored}, {"the blog", c.Relayed}} {
		has := map[string]bool{}
		for _, comment := range place.comments {
			if id, written := ids[comment.Text]; !written {
				c.fail("invented", "%s has %+v, which nobody wrote", place.name, comment)
			} else if id != comment.ID {
				c.fail("doubled", "%s has %+v, which was acknowledged as %s", place.name, comment, id)
			}
			has[comment.ID] = true
		}
		for _, comment := range c.Comments {
			if !has[comment.ID] {
				c.fail("lost", "%s lacks %+v", place.name, comment)
			}
		}
	}
	for _, comment := range c.Stored {
		if comment.State != "delivered" {
			c.fail("stuck", "the comment %s is %s", comment.ID, comment.State)
		}
	}
}
