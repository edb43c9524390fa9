package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A tagTest says whether a scenario with these tags is selected.
type tagTest func(tags []string) bool

var tagToken = regexp.MustCompile(`&&|[(),~&]|[^\s(),~&]+`)

// parseTags reads Cucumber's "@a and not (@b or @c)", and godog's "@a && ~@b, @c".
func parseTags(text string) (tagTest, error) {
	p := &tagParser{rest: tagToken.FindAllString(text, -1)}
	if len(p.rest) == 0 {
		return func([]string) bool { return true }, nil
	}
	test := p.either()
	if p.broken || len(p.rest) > 0 {
		return nil, fmt.Errorf(`cannot read the tags %q; write them like "@billing and not @slow"`, text)
	}
	return test, nil
}

type tagParser struct {
	rest   []string
	broken bool
}

func (p *tagParser) take(spellings ...string) bool {
	if len(p.rest) == 0 || !slices.Contains(spellings, p.rest[0]) {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *tagParser) either() tagTest {
	left := p.both()
	if !p.take("or", ",") {
		return left
	}
	right := p.either()
	return func(tags []string) bool { return left(tags) || right(tags) }
}

func (p *tagParser) both() tagTest {
	left := p.one()
	if !p.take("and", "&&") {
		return left
	}
	right := p.both()
	return func(tags []string) bool { return left(tags) && right(tags) }
}

func (p *tagParser) one() tagTest {
	switch {
	case p.take("not", "~"):
		inner := p.one()
		return func(tags []string) bool { return !inner(tags) }
	case p.take("("):
		inner := p.either()
		p.broken = !p.take(")") || p.broken
		return inner
	case len(p.rest) == 0 || p.take("and", "&&", "&", "or", ",", ")"):
		p.broken = true
		return nil
	}
	tag := "@" + strings.TrimPrefix(p.rest[0], "@")
	p.rest = p.rest[1:]
	return func(tags []string) bool { return slices.Contains(tags, tag) }
}
