package match

// Steps returns how many parts of groups and places in posts the matcher has tried.
func (m *Matcher) Steps() int { return m.steps }
