package plan

import (
	"errors"

	"github.com/tenon/tenon/internal/spec"
)

// blameSurvey replaces the error for a cell, and its advice, by the failure of a survey that left the cell unread. It must be deferred.
func (p *Plan) blameSurvey(err *error) {
	if failure, ok := errors.AsType[*spec.Error](*err); !ok || failure.Column == "" && failure.Value == "" {
		return
	}
	for _, n := range p.scans {
		for _, field := range n.table.Schema() {
			if cause := field.Type.Spelling.Failure(); cause != nil {
				*err = cause
				return
			}
		}
	}
}
