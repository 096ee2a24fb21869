package tenon

import (
	"cmp"
	"context"
	"runtime"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/table"
)

// JoinMaps are a join's rows as indices for [Table.Gather]: Left[i] goes with Right[i], and a row that stands alone has
// [NoRow] opposite. They are in the order of [Query.Join]. Those of a semi or an anti join have no Right.
type JoinMaps struct{ Left, Right []int64 }

// MapOptions describe a join of two tables by keys, a condition or both. They mean what those of [JoinOptions] do,
// but that empty text is a key like any other, and not the same as null.
type MapOptions struct {
	How        JoinKind
	On         []Key
	Where      Expr
	NullsEqual bool
}

func (o MapOptions) spec() spec.Join {
	return spec.Join{Kind: o.How.spec(), Keys: keysOf(o.On), Where: o.Where.spec(), NullsEqual: o.NullsEqual}
}

func (k JoinKind) spec() spec.JoinKind { return spec.JoinKind(cmp.Or(k, Inner)) }

// JoinMaps returns the rows of two tables that a join pairs. Unlike in [Query.Join], empty text is a key, and matches itself.
func (db *DB) JoinMaps(ctx context.Context, left, right *Table, options MapOptions) (JoinMaps, error) {
	maps, err := table.JoinMaps(ctx, db.runner(), left.data(), right.data(), options.spec())
	return JoinMaps(maps), publicError(err)
}

// JoinCount returns the length of [DB.JoinMaps] without making them.
func (db *DB) JoinCount(ctx context.Context, left, right *Table, options MapOptions) (int64, error) {
	query, _, err := table.Join(db.runner(), left.data(), right.data(), options.spec())
	if err != nil {
		return 0, publicError(err)
	}
	report, err := db.start(query).Count(ctx)
	return report.Rows, err
}

// Filter turns the maps of an inner, left, right or full join of two tables into those that the same join would have with
// one more condition. A row that the kind keeps, and that loses all its pairs, then stands alone.
// There is no DB here, so the condition cannot call [Config.Functions].
func (m JoinMaps) Filter(ctx context.Context, left, right *Table, kind JoinKind, where Expr) (JoinMaps, error) {
	if err := diag.CheckContext(ctx); err != nil {
		return JoinMaps{}, publicError(err)
	}
	maps, err := table.FilterMaps(ctx, left.data(), right.data(), table.Maps(m), kind.spec(), where.spec())
	return JoinMaps(maps), publicError(err)
}

// IndexOptions describe a [JoinIndex]. Keys compare as in [MapOptions].
type IndexOptions struct {
	On         []Key
	NullsEqual bool
	// Unique makes a repeated key an error. A left join's Right then has exactly one entry for each left row.
	Unique bool
}

// JoinIndex is a hash table over a right table's keys, built once for any number of joins of any kind. It is safe for
// concurrent use. Until it is closed it counts against its DB's memory limit, and stays on the GPU if the DB uses one.
type JoinIndex struct{ index *table.Index }

// NewJoinIndex indexes a table. Unlike in [Query.Join], empty text is a key, and matches itself.
func (db *DB) NewJoinIndex(ctx context.Context, right *Table, options IndexOptions) (*JoinIndex, error) {
	env, err := db.runner().NewEnv(ctx)
	if err != nil {
		return nil, publicError(err)
	}
	index, err := table.NewIndex(ctx, env, right.data(), keysOf(options.On), options.NullsEqual, options.Unique)
	if err != nil {
		return nil, publicError(err)
	}
	x := &JoinIndex{index}
	runtime.AddCleanup(x, (*table.Index).Close, index)
	return x, nil
}

// Join returns the maps of a join of left with the index's table. For a condition too, see [JoinMaps.Filter].
func (x *JoinIndex) Join(ctx context.Context, left *Table, kind JoinKind) (JoinMaps, error) {
	maps, _, err := x.join(ctx, left, kind, false)
	return JoinMaps(maps), err
}

// Count returns the length of [JoinIndex.Join]'s maps without making them.
func (x *JoinIndex) Count(ctx context.Context, left *Table, kind JoinKind) (int64, error) {
	_, rows, err := x.join(ctx, left, kind, true)
	return rows, err
}

func (x *JoinIndex) join(ctx context.Context, left *Table, kind JoinKind, counted bool) (table.Maps, int64, error) {
	if x == nil || x.index == nil {
		return table.Maps{}, 0, &Error{Kind: UsageError, Problem: "the index is not from NewJoinIndex"}
	}
	if err := diag.CheckContext(ctx); err != nil {
		return table.Maps{}, 0, publicError(err)
	}
	defer runtime.KeepAlive(x)
	maps, rows, err := x.index.Join(ctx, left.data(), kind.spec(), counted)
	return maps, rows, publicError(err)
}

// Close frees the index, once the joins that are under way have ended. Later ones fail. It may be called again.
func (x *JoinIndex) Close() {
	if x != nil && x.index != nil {
		x.index.Close()
	}
}
