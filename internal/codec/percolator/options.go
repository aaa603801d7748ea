package percolator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
)

type object = map[string]jsontext.Value

// objectOf returns nil for any other value.
func objectOf(value jsontext.Value) (o object) {
	if value.Kind() != '{' || json.Unmarshal(value, &o) != nil {
		return nil
	}
	return o
}

// listOf returns the elements of a list, none for null, and any other value alone.
func listOf(value jsontext.Value) (list []jsontext.Value) {
	if value == nil || json.Unmarshal(value, &list) == nil {
		return list
	}
	return []jsontext.Value{value}
}

// scalarOf returns the text of a string, a number or a boolean.
func scalarOf(value jsontext.Value) (text string, ok bool) {
	switch value.Kind() {
	case '"':
		err := json.Unmarshal(value, &text)
		return text, err == nil
	case '0', 't', 'f':
		return string(value), true
	default:
		return "", false
	}
}

func onlyMember(value jsontext.Value) (name string, member jsontext.Value, err error) {
	if o := objectOf(value); len(o) == 1 {
		for name, member := range o {
			return name, member, nil
		}
	}
	return "", nil, errors.New(`a query is an object with one member, such as "match"`)
}

// options is the body of a query. Its translator takes the members that it understands, and any that are left refuse the
// query. The first fault sticks.
type options struct {
	members object
	err     error
}

func readOptions(value jsontext.Value) *options {
	o := &options{members: objectOf(value)}
	if o.members == nil {
		o.failf("its body is not an object")
	}
	return o
}

func (o *options) failf(format string, args ...any) expr {
	return o.keep(expr{}, fmt.Errorf(format, args...))
}

// keep notes any error, and passes the expression on.
func (o *options) keep(e expr, err error) expr {
	o.err = cmp.Or(o.err, err)
	return e
}

// take returns nil for a member that is missing or null.
func (o *options) take(name string) jsontext.Value {
	value := o.members[name]
	delete(o.members, name)
	if value.Kind() == 'n' {
		return nil
	}
	return value
}

func (o *options) values(name string) []jsontext.Value { return listOf(o.take(name)) }

// text is empty for a member that is missing.
func (o *options) text(name string) string {
	value := o.take(name)
	text, ok := scalarOf(value)
	if !ok && value != nil {
		o.failf("%q is not a string or a number", name)
	}
	return text
}

// ignore takes members that change no answer.
func (o *options) ignore(names ...string) {
	for _, name := range names {
		delete(o.members, name)
	}
}

// onlyMemberLeft takes the member that names a field, once the options beside it have been taken.
func (o *options) onlyMemberLeft() (field string, value jsontext.Value) {
	o.ignore("boost", "_name")
	if len(o.members) != 1 {
		o.failf("it must name one field, and has %q", slices.Sorted(maps.Keys(o.members)))
		return "", nil
	}
	field = slices.Collect(maps.Keys(o.members))[0]
	return field, o.take(field)
}

// enterField goes on inside {"FIELD":{…}}. The short form {"FIELD":VALUE} has its value under the name given.
func (o *options) enterField(valueName string) (field string) {
	field, value := o.onlyMemberLeft()
	o.members = objectOf(value)
	if o.members == nil {
		o.members = object{valueName: value}
	}
	return field
}

func (o *options) finish() error {
	o.ignore("boost", "_name")
	maps.DeleteFunc(o.members, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' })
	if o.err == nil && len(o.members) > 0 {
		o.failf("the option %s is not translated", input.Quote(slices.Min(slices.Collect(maps.Keys(o.members)))))
	}
	return o.err
}
