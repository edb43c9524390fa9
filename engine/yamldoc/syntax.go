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
	message := load.Message
	var remedy string
	switch {
	case strings.Contains(message, "unknown anchor"):
		message, remedy = "this alias has no anchor", "put a value that starts with * in quotes"
	case char == '\t' || strings.Contains(load.Message, "tab character"):
		remedy = "indent with spaces, not tabs"
	case s.hasNoBreakSpaceNear(at.Line):
		remedy = "this line or the one above has a no-break space, which YAML takes for a letter; type a plain space"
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
		Message: "invalid YAML: " + message + "; " + remedy,
	}
}

// hasNoBreakSpaceNear looks where one does harm: in the indentation, or after a key.
func (s *source) hasNoBreakSpaceNear(line int) bool {
	for _, runes := range s.lines[min(max(line-2, 0), len(s.lines)):min(max(line, 0), len(s.lines))] {
		if text := string(runes); strings.Contains(text, ":\u00a0") || strings.HasPrefix(strings.TrimLeft(text, " -"), "\u00a0") {
			return true
		}
	}
	return false
}
