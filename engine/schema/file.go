package schema

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/diag"
)

// ReadAvroIn parses an .avsc file, whose dates and local timestamps are in zone.
func ReadAvroIn(path string, zone *time.Location) (*Schema, error) {
	text, err := diag.ReadText(path)
	if err != nil {
		return nil, err
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return nil, diag.Problem{Place: diag.PlaceIn(text, int(syntax.Offset)-1).Within(diag.Place{File: path}), Message: "invalid JSON: " + syntax.Error()}
	}
	s, err := parse(zone, text, nil)
	if err == nil {
		err = s.badDefault
	}
	if err != nil {
		return nil, explainSchema(err, text, diag.Place{File: path})
	}
	return s, nil
}

var unknownType = regexp.MustCompile(`unknown type ("(.*)")$`)

// explainSchema adds what the library's error lacks, for the usual slips.
func explainSchema(err error, text string, file diag.Place) diag.Problem {
	problem := diag.Problem{Place: file, Message: err.Error()}
	if m := unknownType.FindStringSubmatch(problem.Message); m != nil {
		problem.Message += diag.Suggest(m[2], primitiveNames)
		// The same word can also be a field's name.
		if at := regexp.MustCompile(`"(?:type|items|values)"\s*:\s*(?:\[[^{}\]]*)?` + regexp.QuoteMeta(m[1])).FindStringIndex(text); at != nil {
			problem.Place = diag.PlaceIn(text, at[1]-len(m[1])).Within(file)
		}
	} else if strings.HasSuffix(problem.Message, "Go value of type int") {
		problem.Message = `invalid Avro schema: "precision", "scale" and "size" are whole numbers, without quotes`
	}
	return problem
}

var primitiveNames = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}
