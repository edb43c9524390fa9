package yamldoc

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/weirlab/weir/engine/diag"
)

// syntaxProblem adds a place and a remedy to the parser's complaint. It never
// quotes the line, which may hold a password.
func (s *source) syntaxProblem(err error) diag.Problem {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return diag.Problem{Place: diag.Place{Line: 1, Column: 1}.Within(s.start), Message: "invalid YAML: " + err.Error()}
	}
	at, char := load.Mark, s.charAt(load.Mark.Line, load.Mark.Column)
	inFlow := strings.Contains(load.Message, "expected ','")
	var remedy string
	switch {
	case char == '\t' || strings.Contains(load.Message, "tab character"):
		remedy = "indent with spaces, not tabs"
	case inFlow && (char == '{' || char == '['):
		remedy = "inside YAML's braces, put a value that has brackets, braces or commas in quotes"
	case inFlow:
		at, remedy = load.ContextMark, "close this bracket, or put a value that has commas, colons or quotes of its own in quotes"
	case strings.Contains(load.ContextMsg, "quoted scalar") && strings.Contains(load.Message, "unexpected"):
		at, remedy = load.ContextMark, "close this quote"
	case strings.Contains(load.Message, "escape"):
		remedy = "use single quotes around a value that has backslashes"
	case strings.Contains(load.Message, "mapping values"):
		remedy = `check the indentation, and put a value that has ": " in quotes`
	default:
		remedy = "check the indentation, and put a value that starts with a quote, a brace or another sign in quotes"
	}
	return diag.Problem{
		Place:   diag.Place{Line: max(at.Line, 1), Column: max(at.Column, 1)}.Within(s.start),
		Message: "invalid YAML: " + load.Message + "; " + remedy,
	}
}
