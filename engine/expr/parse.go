package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// Bounds on one expression, so that no submission can exhaust a worker.
const (
	maxSourceBytes = 256 << 10
	maxNodes       = 20_000
	maxDepth       = 250
)

// bareCount stands in for the name in count(), which expr-lang's parser refuses
// for lack of a list. It is as long, so positions hold.
const bareCount = "$ount"

// parse returns the syntax tree, or nil after a report.
func (c *compiler) parse() ast.Node {
	switch {
	case strings.TrimSpace(c.text) == "":
		c.report(0, "the expression is empty")
		return nil
	case len(c.text) > maxSourceBytes:
		c.report(0, fmt.Sprintf("the expression is longer than %d bytes; keep long lists in a table", maxSourceBytes))
		return nil
	}
	tree, err := parser.ParseWithConfig(renameBareCounts(c.text), &conf.Config{MaxNodes: maxNodes})
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		c.report(c.offset(syntax.From), explainSyntax(syntax.Message))
		return nil
	}
	return tree.Node
}

func renameBareCounts(text string) string {
	if !strings.Contains(text, "count") {
		return text
	}
	// The parser meets the same error, if there is one, and reports it.
	tokens, _ := lexer.Lex(file.NewSource(text))
	runes := []rune(text)
	for i := 0; i+2 < len(tokens); i++ {
		piped := i > 0 && tokens[i-1].Is(lexer.Operator, "|")
		if !piped && tokens[i].Is(lexer.Identifier, "count") && tokens[i+1].Is(lexer.Bracket, "(") && tokens[i+2].Is(lexer.Bracket, ")") {
			copy(runes[tokens[i].From:], []rune(bareCount))
		}
	}
	return string(runes)
}

var (
	unexpectedToken = regexp.MustCompile(`^unexpected token \w+\((".*")\)$`)
	durationLiteral = regexp.MustCompile(`^bad number syntax: "\d+[smhdw]"$`)
	tokenHints      = map[string]string{
		`"="`:   "; to compare, write ==",
		`","`:   "; a number has a decimal point and no comma, as in 1234.50",
		`"&"`:   `; write "and"`,
		`"AND"`: `; write "and"`,
		`"OR"`:  `; write "or"`,
		`"IN"`:  `; write "in"`,
		`"is"`:  "; to test for nil, write x == nil or x != nil",
		`"#"`:   "; # is the item inside a predicate, as in any(items, # > 0)",
		`"{"`:   "; {{ }} is only for a notification's text",
	}
)

// explainSyntax rewords the parser's messages that speak of its own tokens.
func explainSyntax(message string) string {
	if match := unexpectedToken.FindStringSubmatch(message); match != nil {
		return "unexpected " + match[1] + tokenHints[match[1]]
	}
	switch {
	case message == "unexpected token EOF":
		return "the expression ends too early; an operand or a closing bracket is missing"
	case durationLiteral.MatchString(message):
		return `a duration in an expression is written as duration("1h")`
	case strings.HasPrefix(message, "expected at least"):
		return "too few arguments; write a list and what to do with each item, as in any(items, # > 0)"
	}
	return strings.TrimPrefix(message, "compilation failed: ")
}

// offset turns the parser's position, in runes, into bytes.
func (c *compiler) offset(position int) int {
	if c.offsets == nil {
		for i := range c.text {
			c.offsets = append(c.offsets, i)
		}
	}
	if position >= len(c.offsets) {
		return len(c.text)
	}
	return c.offsets[position]
}
