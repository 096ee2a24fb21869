package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spec"
)

// blameHeader adds to the error for a cell that its row may belong to the header. It must be deferred.
func (p *Plan) blameHeader(err *error) {
	failure, ok := errors.AsType[*spec.Error](*err)
	if !ok || failure.Value == "" {
		return
	}
	if slices.ContainsFunc(p.scans, func(n *scanNode) bool {
		saved, ok := n.table.(interface{ MayBeHeader(line int64) bool })
		return ok && n.input.Path == failure.Place.Path && saved.MayBeHeader(failure.Place.Line)
	}) {
		failure.Hint = strings.TrimSuffix("this line may be a second header row, such as one of units: if so, delete it or filter it out; "+failure.Hint, "; ")
	}
}
