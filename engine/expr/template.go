package expr

import (
	"strings"
	"time"

	"github.com/weirlab/weir/engine/value"
)

// A Template is text with expressions in {{ }}. It is immutable and safe to share.
type Template struct {
	// texts has one item more than values: what stands before each, and after the last.
	texts  []string
	values []*Expr
	zone   *time.Location
}

// Template compiles text with expressions in {{ }}.
func (s *Scope) Template(text string) (*Template, []Problem) {
	t := &Template{zone: s.Zone}
	var problems []Problem
	for done := 0; ; {
		plain, rest, found := strings.Cut(text[done:], "{{")
		if t.texts = append(t.texts, plain); !found {
			return t, problems
		}
		start, length := len(text)-len(rest), closingBraces(rest)
		if length < 0 {
			return t, append(problems, Problem{start - len("{{"), `"{{" is not closed; add "}}", or write {{ "{{" }} for the braces themselves`})
		}
		e, mistakes := s.Compile(rest[:length])
		for _, mistake := range mistakes {
			problems = append(problems, Problem{start + mistake.Offset, mistake.Message})
		}
		t.values = append(t.values, e)
		done = start + length + len("}}")
	}
}

// closingBraces finds the "}}" that is in no string and closes no "{", or returns -1.
func closingBraces(text string) int {
	var quote byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch b := text[i]; {
		case quote != 0 && b == quote:
			quote = 0
		case quote != 0 && quote != '`' && b == '\\':
			i++
		case quote != 0:
		case b == '"' || b == '\'' || b == '`':
			quote = b
		case b == '{':
			depth++
		case b == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i
		}
	}
	return -1
}

// Append appends the text with its values filled in. An error sets env.Err.
func (t *Template) Append(dst []byte, env *Env) []byte {
	for i, e := range t.values {
		dst = value.AppendText(append(dst, t.texts[i]...), e.Eval(env), t.zone)
	}
	return append(dst, t.texts[len(t.values)]...)
}
