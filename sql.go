package tenon

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/govalue"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/sql"
	"github.com/tenon/tenon/internal/verb"
)

// Source is a [Query] or a [*Table].
type Source interface{ query(*DB) Query }

func (q Query) query(*DB) Query     { return q }
func (t *Table) query(db *DB) Query { return db.From(t) }

// SQLOptions are what a statement can name.
type SQLOptions struct {
	// Tables are by their names, whose case does not count.
	Tables map[string]Source
	// Params has the value of each $name, by that name, in any type that [SQL] takes. A question mark is "1", "2" and so on.
	Params map[string]any
}

// SQL starts a query from a select. That can read any file or URL that it names, so text from strangers belongs only in Params.
func (db *DB) SQL(statement string, options SQLOptions) Query {
	names := sql.Context{
		Parameters: map[string]spec.Parameter{}, HowToName: opt.Table.Pass(), HowToBind: opt.Param.Pass(),
		Open: func(path string, options []syntax.Option) (spec.Query, error) {
			read, err := verb.NewReading().With(options)
			return &spec.Scan{Path: path, Options: read}, err
		},
	}
	for _, name := range slices.Sorted(maps.Keys(options.Tables)) {
		table := sql.Table{Name: name}
		if source := options.Tables[name]; source != nil {
			table.Query = source.query(db).spec
		}
		names.Tables = append(names.Tables, table)
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(options.Params)), isComposite) {
		expanded := expand(statement, func(name string) (value any, ok bool) {
			value, ok = options.Params[name]
			return value, ok
		})
		for i, p := range expanded.parameters {
			names.Parameters[strconv.Itoa(i+1)] = p
		}
		statement = expanded.text
	} else {
		for name, value := range options.Params {
			names.Parameters[name] = govalue.Parameter(value)
		}
	}
	q, err := names.Query(statement)
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		return db.start(&spec.Refused{Why: failure})
	}
	return db.start(q)
}
