package expr

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"sync"

	"github.com/weirlab/weir/engine/value"
)

const (
	// maxPattern bounds a regular expression: its bytes, and its parts with repeats written out.
	maxPattern = 20_000
	// The work of parsing a byte of a pattern, and of compiling a part.
	parseWork, compileWork = 1024, 64
)

var errPatternTooLarge = fmt.Errorf("the regular expression is larger than the limit of %d bytes, with its repeats written out", maxPattern)

// A pattern is compiled only once an event has paid for that.
type pattern struct {
	size     int
	compiled func() (*regexp.Regexp, error)
}

func parsePattern(text string) (pattern, error) {
	if len(text) > maxPattern {
		return pattern{}, errPatternTooLarge
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	p := pattern{patternSize(tree), sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(text) })}
	if p.size > maxPattern {
		return pattern{}, errPatternTooLarge
	}
	return p, nil
}

func patternSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		size += patternSize(part) * max(tree.Min, tree.Max, 1)
	}
	return size
}

// matches pays for the worst case, in which every part looks at every byte.
func (p pattern) matches(env *Env, text string) bool {
	if !env.spend(p.size * (len(text) + compileWork)) {
		return false
	}
	compiled, err := p.compiled()
	if err != nil {
		env.fail(err)
		return false
	}
	return compiled.MatchString(text)
}

func (c *compiler) matching(written *node) test {
	if written.constant.Kind() == value.String {
		p, err := parsePattern(written.constant.Str())
		if err != nil {
			c.report(written.offset, err.Error())
		}
		return func(env *Env, a, b value.Value) bool {
			return err == nil && bothTexts(env, a, b) && p.matches(env, a.Str())
		}
	}
	return func(env *Env, a, b value.Value) bool {
		if !bothTexts(env, a, b) || !env.spend(parseWork*min(len(b.Str()), maxPattern)) {
			return false
		}
		p, err := parsePattern(b.Str())
		if err != nil {
			env.fail(err)
			return false
		}
		return p.matches(env, a.Str())
	}
}
