package ranking

import (
	"math"
	"strconv"

	"github.com/expr-lang/expr"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/native"
)

var (
	// builtins are those of expr-lang that an expression may call.
	builtins = []string{"abs", "ceil", "floor", "round", "min", "max"}

	maths = map[string]func(float64) float64{"ln": math.Log, "log": math.Log10, "sqrt": math.Sqrt, "exp": math.Exp}

	// decays fall from 1, and are at decay once the distance has reached the scale. x is the one over the other.
	decays = map[string]func(x, decay float64) float64{
		"decay_linear": func(x, decay float64) float64 { return max(0, 1-x*(1-decay)) },
		"decay_exp":    func(x, decay float64) float64 { return math.Pow(decay, x) },
		"decay_gauss":  func(x, decay float64) float64 { return math.Pow(decay, x*x) },
	}
)

// The functions that stand in for reading meta. Only a rewritten expression can call them.
const (
	fieldFunction  = "_field"
	numberFunction = "_number"
	truthFunction  = "_truth"
)

func functions() []expr.Option {
	options := []expr.Option{
		expr.Function(fieldFunction, func(args ...any) (any, error) { return field(args[0], args[1].(string)), nil },
			new(func(any, string) any)),
		expr.Function(numberFunction, func(args ...any) (any, error) { return number(args[0]), nil },
			new(func(any) float64)),
		expr.Function(truthFunction, func(args ...any) (any, error) { return truth(args[0]), nil }, new(func(any) bool)),
	}
	for name, f := range maths {
		call := func(args ...any) (any, error) { return f(number(args[0])), nil }
		options = append(options, expr.Function(name, call, new(func(float64) float64)))
	}
	for name, curve := range decays {
		call := func(args ...any) (any, error) {
			values := [...]float64{2: 0.5, 3: 0}
			for i, arg := range args {
				values[i] = number(arg)
			}
			distance, scale, decay, offset := values[0], values[1], values[2], values[3]
			return curve(max(0, math.Abs(distance)-offset)/scale, decay), nil
		}
		options = append(options, expr.Function(name, call,
			new(func(distance, scale float64) float64),
			new(func(distance, scale, decay float64) float64),
			new(func(distance, scale, decay, offset float64) float64)))
	}
	return options
}

// object is a JSON object, which is read only as far as an expression needs.
type object struct{ text string }

// field returns a member of an object, and nil for anything else.
func field(of any, name string) any {
	o, _ := of.(object)
	text := native.Member(o.text, name)
	switch jsontext.Value(text[:min(len(text), 1)]).Kind() {
	case '{':
		return object{text}
	case '"':
		unquoted, _ := jsontext.AppendUnquote(nil, text) // it fails only on what it has replaced
		return string(unquoted)
	case '0':
		value, _ := strconv.ParseFloat(text, 64) // one that is out of range is an infinity
		return value
	case 't', 'f':
		return text == "true"
	default:
		return nil
	}
}

// number makes any value one, so that no post can fail an expression.
func number(value any) float64 {
	switch v := value.(type) {
	case float64:
		if !math.IsNaN(v) {
			return v
		}
	case int:
		return float64(v)
	case bool:
		if v {
			return 1
		}
	}
	return 0
}

// truth is false for what is missing, false, zero or empty.
func truth(value any) bool {
	switch v := value.(type) {
	case string:
		return v != ""
	case object:
		return true
	default:
		return number(v) != 0
	}
}
