package rule

import (
	"math"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/text/clause"
)

const (
	circleHint = "write point_radius:[longitude latitude radius], as in: point_radius:[2.35 48.85 10km]"
	boxHint    = "write bounding_box:[west south east north], as in: bounding_box:[2.2 48.8 2.5 48.9]"
	kmPerMile  = 1.609344
)

func (p *parser) parseCircle() (clause.Node, *Error) {
	args, err := p.parseArguments(3, circleHint)
	if err != nil {
		return clause.Node{}, err
	}
	degrees, err := p.coordinates(args[:2], circleHint)
	if err != nil {
		return clause.Node{}, err
	}
	text := strings.ToLower(args[2].text)
	unit := 0.0
	switch {
	case strings.HasSuffix(text, "km"):
		unit = 1
	case strings.HasSuffix(text, "mi"):
		unit = kmPerMile
	case strings.HasSuffix(text, "m"):
		unit = 0.001
	}
	radius, convErr := strconv.ParseFloat(strings.TrimRight(text, "kmi"), 64)
	radius *= unit
	if convErr != nil || math.IsNaN(radius) || radius <= 0 || math.IsInf(radius, 0) {
		return clause.Node{}, p.fail(args[2].at, shown(args[2].text)+" is not a radius",
			"give a positive number and km, mi or m, as in: 10km")
	}
	return within(clause.Region{Box: clause.Box{West: degrees[0], South: degrees[1]}, RadiusKM: radius}), nil
}

func (p *parser) parseBox() (clause.Node, *Error) {
	args, err := p.parseArguments(4, boxHint)
	if err != nil {
		return clause.Node{}, err
	}
	degrees, err := p.coordinates(args, boxHint)
	if err != nil {
		return clause.Node{}, err
	}
	if degrees[1] > degrees[3] {
		return clause.Node{}, p.fail(args[1].at, "the south edge is north of the north edge", boxHint)
	}
	return within(clause.Region{Box: clause.Box{
		West:  degrees[0],
		South: degrees[1],
		East:  degrees[2],
		North: degrees[3],
	}}), nil
}

func within(region clause.Region) clause.Node {
	return clause.Node{Op: clause.Within, Field: clause.Location, Arg: &clause.Arg{Region: region}}
}

// parseArguments reads count values between square brackets.
func (p *parser) parseArguments(count int, hint string) ([]operand, *Error) {
	open := p.at
	if p.peek() != '[' {
		return nil, p.fail(open, `"[" is missing`, hint)
	}
	inside, _, closed := strings.Cut(p.src[open+1:], "]")
	if !closed {
		return nil, p.fail(open, "this bracket is never closed", hint)
	}
	if comma := strings.IndexByte(inside, ','); comma >= 0 {
		return nil, p.fail(open+1+comma, "values are separated by spaces, and decimals take a point", hint)
	}
	var args []operand
	p.at++
	for text := range strings.FieldsFuncSeq(inside, isSpace) {
		p.skipSpace()
		args = append(args, operand{text: text, at: p.at})
		p.at += len(text)
	}
	p.at = open + len(inside) + len("[]")
	if len(args) != count {
		return nil, p.fail(open, "there are "+strconv.Itoa(len(args))+" values here, not "+strconv.Itoa(count), hint)
	}
	return args, nil
}

// coordinates reads longitudes and latitudes in turn.
func (p *parser) coordinates(args []operand, hint string) ([]float64, *Error) {
	degrees := make([]float64, len(args))
	for i, arg := range args {
		what, most := "a longitude (-180 to 180)", 180.0
		if i%2 == 1 {
			what, most = "a latitude (-90 to 90)", 90
		}
		value, err := strconv.ParseFloat(arg.text, 64)
		if err != nil || math.IsNaN(value) || math.Abs(value) > most {
			return nil, p.fail(arg.at, shown(arg.text)+" is not "+what, hint)
		}
		degrees[i] = value
	}
	return degrees, nil
}
