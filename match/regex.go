package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/millrace/millrace/internal/base/prefetch"
	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// Package regexp takes microseconds on a short text: an expression is scattered over the heap, and is tried at every
// offset. So a small one is also packed into its branch, an instruction a word, and run by plain backtracking from the
// characters that can start it. That gives up after a few steps a byte, and package regexp, which is linear, decides.

// packed is an expression: the ASCII characters that can come first in a match and those that can come second, the first
// instruction's number, the instructions, and then their classes.
type packed []uint32

const (
	asciiSetWords = 4
	packedSeconds = asciiSetWords
	packedStart   = 2 * asciiSetWords
	packedHeader  = packedStart + 1

	// An instruction has its kind, the number of the next, and an argument, from the lowest bits up.
	kindBits, nextBits = 4, 7
	maxPacked          = 1 << nextBits

	// A run gives up after stepsPerByte for each byte of its text, or at a depth of maxChoices.
	stepsPerByte, maxChoices = 8, 500
)

// The kinds of instruction, and their arguments.
const (
	doFail   uint32 = iota
	doMatch         //
	doSkip          //
	doChoose        // the other instruction to try
	doAssert        // a syntax.EmptyOp
	doRune          // the character
	doFolded        // the character, simply folded
	// The argument of these is the offset of a set of ASCII characters. They differ in what they say of any other, but for
	// longS and kelvin.
	doOnlyASCII
	doAnyOther
	doSomeOthers
)

// These two are cases of s and k, so \w and \W differ on them from all else beyond ASCII. They are left to package regexp.
const longS, kelvin = '\u017f', '\u212a'

// appendPacked appends nothing for an expression that is large, or can match no characters at all.
func appendPacked(dst []uint32, pattern *clause.Pattern) []uint32 {
	if pattern.Size > maxPacked {
		return dst
	}
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return dst
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil || len(prog.Inst) > maxPacked {
		return dst
	}
	p := make(packed, packedHeader+len(prog.Inst))
	if !p.markStarts(prog) {
		return dst
	}
	p[packedStart] = uint32(prog.Start)
	for i := range prog.Inst {
		inst := &prog.Inst[i]
		kind, arg := kindOf(inst)
		if kind >= doOnlyASCII {
			arg = uint32(len(p))
			p = append(p, make(packed, asciiSetWords)...)
			markASCII(p[arg:], inst)
		}
		p[packedHeader+i] = kind | inst.Out<<kindBits | arg<<(kindBits+nextBits)
	}
	return append(dst, p...)
}

func kindOf(inst *syntax.Inst) (kind, arg uint32) {
	switch inst.Op {
	case syntax.InstFail:
		return doFail, 0
	case syntax.InstMatch:
		return doMatch, 0
	case syntax.InstNop, syntax.InstCapture:
		return doSkip, 0
	case syntax.InstAlt, syntax.InstAltMatch:
		return doChoose, inst.Arg
	case syntax.InstEmptyWidth:
		return doAssert, inst.Arg
	default:
	}
	switch last := len(inst.Rune) - 1; {
	case last == 0 && syntax.Flags(inst.Arg)&syntax.FoldCase != 0:
		return doFolded, uint32(words.SimplyFolded(inst.Rune[0]))
	case last == 0:
		return doRune, uint32(inst.Rune[0])
	}
	switch countOthers(inst.Rune) {
	case 0:
		return doOnlyASCII, 0
	case countOthers([]rune{0, unicode.MaxRune}):
		return doAnyOther, 0
	}
	return doSomeOthers, 0
}

// countOthers counts the characters of a class that are beyond ASCII, less longS and kelvin.
func countOthers(ranges []rune) (count rune) {
	for bounds := range slices.Chunk(ranges, 2) {
		count += max(0, bounds[1]+1-max(bounds[0], utf8.RuneSelf))
		for _, r := range [...]rune{longS, kelvin} {
			if bounds[0] <= r && r <= bounds[1] {
				count--
			}
		}
	}
	return count
}

func markASCII(set []uint32, inst *syntax.Inst) {
	for c := range rune(utf8.RuneSelf) {
		if inst.MatchRune(c) {
			set[c/32] |= 1 << (c % 32)
		}
	}
}

func inASCIISet(set []uint32, c byte) bool { return set[c/32]>>(c%32)&1 != 0 }

// markStarts marks the first and second characters of matches. It is not ok if a match may have none.
func (p packed) markStarts(prog *syntax.Prog) (ok bool) {
	mayEnd := false
	seconds := new([maxPacked]bool)
	mayBeEmpty := eachTaker(prog, uint32(prog.Start), new([maxPacked]bool), func(first *syntax.Inst) {
		markASCII(p, first)
		mayEnd = eachTaker(prog, first.Out, seconds, func(second *syntax.Inst) { markASCII(p[packedSeconds:], second) }) || mayEnd
	})
	if mayEnd {
		markASCII(p[packedSeconds:], &syntax.Inst{Rune: []rune{0, unicode.MaxRune}})
	}
	return !mayBeEmpty
}

// eachTaker visits the instructions that may take the next character, and reports whether the match may end without one.
func eachTaker(prog *syntax.Prog, at uint32, seen *[maxPacked]bool, visit func(*syntax.Inst)) (mayEnd bool) {
	if seen[at] {
		return false
	}
	seen[at] = true
	inst := &prog.Inst[at]
	switch kind, arg := kindOf(inst); kind {
	case doFail:
	case doMatch:
		return true
	case doChoose:
		mayEnd = eachTaker(prog, inst.Out, seen, visit)
		return eachTaker(prog, arg, seen, visit) || mayEnd
	case doSkip, doAssert:
		return eachTaker(prog, inst.Out, seen, visit)
	default:
		visit(inst)
	}
	return false
}

// backtracker runs a packed expression on one text. Once steps is below zero, its answer means nothing.
type backtracker struct {
	packed packed
	text   string
	steps  int
}

func (b *backtracker) find() bool {
	sets := (*[packedStart]uint32)(b.packed)
	for at := 0; at < len(b.text); at++ {
		start := at
		if c := b.text[at]; c >= utf8.RuneSelf {
			_, size := utf8.DecodeRuneInString(b.text[at:])
			at += size - 1
		} else if at+1 < len(b.text) && b.text[at+1] < utf8.RuneSelf {
			// One test for both, as the first alone passes too often to be predicted.
			second := b.text[at+1]
			if (sets[c/32]>>(c%32))&(sets[packedSeconds+second/32]>>(second%32))&1 == 0 {
				continue
			}
		}
		if found := b.try(b.packed[packedStart], start, 0); found || b.steps < 0 {
			return found
		}
	}
	return false
}

func (b *backtracker) try(next uint32, at, depth int) bool {
	if depth == maxChoices {
		b.steps = -1
	}
	for ; b.steps >= 0; b.steps-- {
		inst := b.packed[packedHeader+next]
		next = inst >> kindBits & (maxPacked - 1)
		arg := inst >> (kindBits + nextBits)
		switch kind := inst & (1<<kindBits - 1); kind {
		case doFail:
			return false
		case doMatch:
			return true
		case doSkip:
		case doChoose:
			b.steps--
			if b.try(next, at, depth+1) {
				return true
			}
			next = arg
		case doAssert:
			if syntax.EmptyOp(arg)&^syntax.EmptyOpContext(b.byteAt(at-1), b.byteAt(at)) != 0 {
				return false
			}
		case doFolded:
			if at < len(b.text) && b.text[at] < utf8.RuneSelf {
				if words.SimplyFolded(rune(b.text[at])) != rune(arg) {
					return false
				}
				at++
				continue
			}
			fallthrough
		default:
			size := b.take(kind, arg, at)
			if size == 0 {
				return false
			}
			at += size
		}
	}
	return false
}

// byteAt will do for a character, as assertions tell only ASCII ones apart.
func (b *backtracker) byteAt(at int) rune {
	if at < 0 || at == len(b.text) {
		return -1
	}
	return rune(b.text[at])
}

// take returns the size of the character at an offset if an instruction takes it, and otherwise zero.
func (b *backtracker) take(kind, arg uint32, at int) (size int) {
	if at == len(b.text) {
		return 0
	}
	r, size := utf8.DecodeRuneInString(b.text[at:])
	var taken bool
	switch {
	case kind == doRune:
		taken = r == rune(arg)
	case kind == doFolded:
		taken = words.SimplyFolded(r) == rune(arg)
	case r < utf8.RuneSelf:
		taken = inASCIISet(b.packed[arg:], byte(r))
	case kind == doSomeOthers, r == longS, r == kelvin:
		b.steps = -1
	default:
		taken = kind == doAnyOther
	}
	if !taken {
		return 0
	}
	return size
}

// Package regexp does not say how many of an expression's states were live, so it is charged for a share of them.
const regexByteSteps, regexStatesPerStep = 4, 4

// LimitRegexes bounds what regular expressions may take on one post, in the units of [Matcher.Cost]. Those past it are
// charged for and not run, and [Matcher.CutShort] then says so. Zero, the default, is no limit.
func (m *Matcher) LimitRegexes(cost int64) { m.regexLimit = int(cost / stepCost) }

// Pace is for a caller that shares a core, or may give up. Large regular expressions can take minutes on a long post,
// so the matcher then calls proceed every few milliseconds. If that returns false, the match is cut short.
func (m *Matcher) Pace(proceed func() bool) {
	m.proceed = func() bool {
		m.abandoned = m.abandoned || !proceed()
		return !m.abandoned
	}
}

// CutShort reports whether the last match went past the limit of [Matcher.LimitRegexes], or was given up under
// [Matcher.Pace]. Its result is then not to be used.
func (m *Matcher) CutShort() bool {
	return m.abandoned || m.regexLimit > 0 && m.regexSteps > m.regexLimit
}

func (m *Matcher) chargeRegex(steps int) {
	pauses := m.regexSteps / clause.StepsPerPause
	m.steps += steps
	m.regexSteps += steps
	if m.proceed != nil && m.regexSteps/clause.StepsPerPause > pauses {
		m.proceed()
	}
}

// hasRegex runs an opRegex.
func (m *Matcher) hasRegex(p program) bool {
	prefetch.Memory(unsafe.Pointer(&p[0]), 4*uintptr(len(p)))
	for _, text := range m.doc.Written() {
		if len(p) > 2 && !m.CutShort() {
			allowed := stepsPerByte * (len(text) + 8)
			b := backtracker{packed: packed(p[2:]), text: text, steps: allowed}
			found := b.find()
			m.chargeRegex(len(text)/2 + allowed - max(b.steps, 0))
			if found {
				return true
			}
			if b.steps >= 0 {
				continue
			}
		}
		pattern := m.ix.patterns.at(p[1])
		m.chargeRegex(len(text) * (regexByteSteps + pattern.Size/regexStatesPerStep))
		if !m.CutShort() && pattern.Finds(text, m.proceed) {
			return true
		}
	}
	return false
}
