package audit

import (
	"fmt"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
)

// Entity locates the field that an input's `audit: {by: field}` names. The path
// is empty if there is none. Errors are diag.Problems.
func Entity(in *project.Input) (schema.Path, error) {
	if in.Audit == nil {
		return nil, nil
	}
	var r yamldoc.Reader
	r.Keys(in.Audit, "by")
	by := r.Require(in.Audit, "by")
	name := r.Text(by)
	if err := r.Problems.Err(); err != nil {
		return nil, err
	}
	path, field, err := in.Schema.Find(name)
	if err == nil && field.Type.Kind != value.String && field.Type.Kind != value.Int {
		err = fmt.Errorf("the audit counts by a string or an int, and %q is %s", name, field.Type)
	}
	if err != nil {
		r.Fail(by, err.Error())
		return nil, r.Problems.Err()
	}
	return path, nil
}

// EntityOf returns the entity of a decoded row, or "" if it has none. The result
// may alias the row.
func EntityOf(path schema.Path, row []value.Value) string {
	if len(path) == 0 {
		return ""
	}
	v := path.Of(row)
	if v.Kind() == value.String {
		return v.Str()
	}
	return v.Text(nil)
}
