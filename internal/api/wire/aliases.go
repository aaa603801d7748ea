package wire

import (
	"reflect"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/highlight"
)

// Aliases maps each of the other packages' types that is sent as it is to the type that describes it.
func Aliases() map[reflect.Type]reflect.Type {
	return map[reflect.Type]reflect.Type{
		reflect.TypeFor[rulefile.Rule]():      reflect.TypeFor[Rule](),
		reflect.TypeFor[catalog.RuleResult](): reflect.TypeFor[RuleResult](),
		reflect.TypeFor[catalog.BadRule]():    reflect.TypeFor[BadRule](),
		reflect.TypeFor[highlight.Excerpt]():  reflect.TypeFor[Excerpt](),
		reflect.TypeFor[source.Imported]():    reflect.TypeFor[Imported](),
	}
}
