package interop

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon"
)

// arguments has those of every operation.
type arguments struct {
	Kind, Condition, Keep, Column string
	LeftOn                        []string `json:"left_on"`
	RightOn                       []string `json:"right_on"`
	NullsEqual                    bool     `json:"nulls_equal"`
	RightDistinct                 bool     `json:"right_distinct"`
	DropNullKeys                  bool     `json:"drop_null_keys"`
	MinPeriods                    int64    `json:"min_periods"`
	Left, Right                   []*int64
	By                            []sortKey
	OrderBy                       []sortKey `json:"order_by"`
	Keys                          []string
	Aggs                          []aggregate
	Agg                           aggregate
	Fills                         []struct{ Column, Policy string }
	Preceding, Following          any
	Outer, Position, Broadcast    bool
	Mask                          []bool // in which null is false
	Count                         int64
	Counts, Map                   []int64
	N, Start                      int
	At                            []int64
	Seed                          int32
}

type sortKey struct {
	Column     string
	Descending bool
	NullsFirst bool `json:"nulls_first"`
}

func sortKeys(keys []sortKey) (converted []tenon.SortKey) {
	for _, key := range keys {
		converted = append(converted, tenon.SortKey(key))
	}
	return converted
}

type aggregate struct {
	Fn, Column   string
	IncludeNulls *bool `json:"include_nulls"`
	NullsEqual   *bool `json:"nulls_equal"`
	NaNsEqual    bool  `json:"nans_equal"`
	N            int
	Ddof, Q      json.Number
}

func (a aggregate) sql() string {
	name := cmp.Or(map[string]string{"nunique": "count", "argmin": "arg_min", "argmax": "arg_max", "collect_list": "list", "collect_set": "set"}[a.Fn], a.Fn)
	args := []string{a.Column}
	switch a.Fn {
	case "nunique":
		args[0] = "distinct " + a.Column
	case "nth":
		args = append(args, fmt.Sprint(a.N))
	case "variance", "std":
		args = append(args, cmp.Or(a.Ddof.String(), "1"))
	case "quantile":
		args = append(args, a.Q.String())
	case "collect_set", "merge_sets":
		if a.NullsEqual != nil && !*a.NullsEqual {
			args = append(args, "'nulls distinct'")
		}
		if !a.NaNsEqual {
			args = append(args, "'nans distinct'")
		}
	}
	call := name + "(" + strings.Join(args, ", ") + ")"
	if a.IncludeNulls != nil {
		call += map[bool]string{true: " respect nulls", false: " ignore nulls"}[*a.IncludeNulls]
	}
	return call
}

var operations = map[string]func(*run) error{
	"join": (*run).join, "group_by": (*run).group, "scan": (*run).scan, "replace_nulls": (*run).fill,
	"window_rows": (*run).window, "window_range": (*run).window,
	"filter_gather_maps": func(c *run) error {
		maps := tenon.JoinMaps{Left: indices(c.Args.Left), Right: indices(c.Args.Right)}
		return c.expectMaps(maps.Filter(c.Context(), c.tables[0], c.tables[1], tenon.JoinKind(c.Args.Kind), tenon.SQL(c.Args.Condition)))
	},
	"cross_join":  func(c *run) error { return c.collect(c.query().Cross(c.others(), tenon.CrossOptions{})) },
	"concatenate": func(c *run) error { return c.expect(c.tables[0].Concat(c.tables[1:]...)) },
	"interleave":  func(c *run) error { return c.expect(c.tables[0].Interleave()) },
	"sort":        func(c *run) error { return c.collect(c.query().Sort(sortKeys(c.Args.By)...)) },
	"merge":       func(c *run) error { return c.collect(c.query().Merge(c.others(), sortKeys(c.Args.By)...)) },
	"sort_order": func(c *run) error {
		return c.expectColumn(new(tenon.DB).SortOrder(c.Context(), c.tables[0], sortKeys(c.Args.By)...))
	},
	"lower_bound": func(c *run) error {
		return c.expectColumn(c.tables[0].LowerBound(c.Context(), c.tables[1], sortKeys(c.Args.By)...))
	},
	"upper_bound": func(c *run) error {
		return c.expectColumn(c.tables[0].UpperBound(c.Context(), c.tables[1], sortKeys(c.Args.By)...))
	},
	"explode": func(c *run) error {
		return c.collect(c.query().Explode(c.Args.Column, tenon.ExplodeOptions{Outer: c.Args.Outer, Position: map[bool]string{true: "position"}[c.Args.Position]}))
	},
	"filter": func(c *run) error { return c.expect(c.tables[0].Filter(c.Args.Mask)) },
	"repeat": func(c *run) error {
		if c.Args.Counts != nil {
			return c.expect(c.tables[0].RepeatEach(c.Args.Counts))
		}
		return c.expect(c.tables[0].Repeat(c.Args.Count))
	},
	"gather": func(c *run) error { return c.expect(c.tables[0].GatherOrNull(c.Args.Map)) },
	"scatter": func(c *run) error {
		if c.Args.Broadcast {
			return c.expect(c.tables[1].ScatterValues(c.Args.Map, slices.Collect(c.tables[0].Rows())[0]...))
		}
		return c.expect(c.tables[1].Scatter(c.Args.Map, c.must(c.tables[0].Slice(0, len(c.Args.Map)))))
	},
	"drop_duplicates": func(c *run) error {
		return c.collect(c.query().Dedup(tenon.DedupOptions{By: c.Args.Keys, Keep: tenon.Keep(c.Args.Keep), NullsDistinct: !c.Args.NullsEqual}))
	},
	"distinct_count": func(c *run) error {
		report, err := c.query().Dedup(tenon.DedupOptions{NullsDistinct: !c.Args.NullsEqual}).Count(c.Context())
		if n := report.Rows; err == nil && fmt.Sprint(n) != string(c.Expect) {
			c.Fatalf("got %d, want %s", n, c.Expect)
		}
		return err
	},
	"partition":     func(c *run) error { return c.expectParts(c.tables[0].Partition(c.Args.N, c.Args.Map)) },
	"round_robin":   func(c *run) error { return c.expectParts(c.tables[0].PartitionRoundRobin(c.Args.N, c.Args.Start)) },
	"split":         func(c *run) error { return c.expectParts(c.tables[0].Split(c.Args.At...)) },
	"spark_hash":    func(c *run) error { return c.expectColumn(c.tables[0].Hash(tenon.HashOptions{Seed: &c.Args.Seed})) },
	"row_bit_count": func(c *run) error { return c.expectColumn(c.tables[0].RowBits(), nil) },
}

func (c *run) query() tenon.Query { return c.db.From(c.tables[0]) }

func (c *run) others() (queries []tenon.Query) {
	for _, t := range c.tables[1:] {
		queries = append(queries, c.db.From(t))
	}
	return queries
}

func (c *run) collect(q tenon.Query) error { return c.expect(q.Collect(c.Context())) }

func (c *run) expectColumn(values any, err error) error {
	if err != nil {
		return err
	}
	return c.expect(tenon.NewTable(tenon.Column{Values: values}))
}

func (c *run) expectParts(parts []*tenon.Table, err error) error {
	if err != nil {
		return err
	}
	var want table
	if decode(c.T, c.Expect, &want); len(parts) != len(want.Offsets)-1 {
		c.Fatalf("got %d parts, want offsets %v", len(parts), want.Offsets)
	}
	for i, part := range parts {
		c.compare(part, c.must(c.build(want).Slice(want.Offsets[i], want.Offsets[i+1])))
	}
	return nil
}

func indices(rows []*int64) (list []int64) {
	for _, row := range rows {
		list = append(list, *cmp.Or(row, new(tenon.NoRow)))
	}
	return list
}

func (c *run) expectMaps(got tenon.JoinMaps, err error) error {
	if err != nil {
		return err
	}
	var want struct{ Left, Right []*int64 }
	decode(c.T, c.Expect, &want)
	asTable := func(left, right []int64) *tenon.Table {
		return c.must(tenon.NewTable([]tenon.Column{{Values: left}, {Values: right}}[:1+min(len(right), 1)]...))
	}
	c.compare(asTable(got.Left, got.Right), asTable(indices(want.Left), indices(want.Right)))
	return nil
}

// join checks every way to get the maps, and every way to count them.
func (c *run) join() error {
	left, right, kind := c.tables[0], c.tables[1], tenon.JoinKind(c.Args.Kind)
	options := tenon.MapOptions{How: kind, Where: tenon.SQL(c.Args.Condition), NullsEqual: c.Args.NullsEqual}
	for i, name := range c.Args.LeftOn {
		options.On = append(options.On, tenon.Key{Left: name, Right: c.Args.RightOn[i]})
	}
	maps, err := c.db.JoinMaps(c.Context(), left, right, options)
	if err := c.expectMaps(maps, err); err != nil {
		return err
	}
	if n, err := c.db.JoinCount(c.Context(), left, right, options); err != nil || n != int64(len(maps.Left)) {
		c.Fatalf("counted %d rows of %d: %v", n, len(maps.Left), err)
	}
	if options.On == nil || c.Args.Condition != "" && (kind == tenon.Semi || kind == tenon.Anti) {
		return nil
	}
	index, err := c.db.NewJoinIndex(c.Context(), right, tenon.IndexOptions{On: options.On, NullsEqual: options.NullsEqual, Unique: c.Args.RightDistinct})
	if err != nil {
		return err
	}
	defer index.Close()
	if maps, err = index.Join(c.Context(), left, kind); err != nil {
		return err
	}
	if n, err := index.Count(c.Context(), left, kind); err != nil || n != int64(len(maps.Left)) {
		c.Fatalf("the index counted %d rows of %d: %v", n, len(maps.Left), err)
	}
	if c.Args.Condition != "" {
		maps, err = maps.Filter(c.Context(), left, right, kind, options.Where)
	}
	return c.expectMaps(maps, err)
}

func (c *run) group() error {
	var list []string
	for i, a := range c.Args.Aggs {
		list = append(list, fmt.Sprintf("%s as a%d", a.sql(), i))
	}
	return c.collect(c.query().Group(tenon.GroupOptions{By: c.Args.Keys, Agg: tenon.SQL(strings.Join(list, ", ")), DropNullKeys: c.Args.DropNullKeys}))
}

// scan gives null at a null input, as cuDF does and SQL does not.
func (c *run) scan() error {
	q, columns := c.query(), slices.Clone(c.Args.Keys)
	for i, a := range c.Args.Aggs {
		options, call := tenon.WindowOptions{By: c.Args.Keys, Frame: tenon.RowFrame(tenon.Unbounded, 0)}, a.sql()
		if strings.HasSuffix(a.Fn, "rank") {
			options.Order, call = []tenon.SortKey{{Column: a.Column}}, a.Fn+"()"
		} else if a.IncludeNulls == nil || !*a.IncludeNulls {
			call = fmt.Sprintf("if(%s is null, null, %s)", a.Column, call)
		}
		columns = append(columns, fmt.Sprint("a", i))
		options.Agg = tenon.SQL(call + " as " + columns[len(columns)-1])
		q = q.Window(options)
	}
	return c.collect(q.Select(strings.Join(columns, ", ")))
}

func (c *run) fill() error {
	q, columns := c.query(), slices.Clone(c.Args.Keys)
	for i, f := range c.Args.Fills {
		name := fmt.Sprint("a", i)
		q = q.Select("*, " + f.Column + " as " + name).Fill(tenon.FillOptions{By: c.Args.Keys, Columns: []string{name}, Direction: map[string]tenon.Direction{"following": tenon.Backward}[f.Policy]})
		columns = append(columns, name)
	}
	return c.collect(q.Select(strings.Join(columns, ", ")))
}

// edge returns one end of a frame, which a case gives as a word or as a number of units.
func edge[D int64 | float64 | time.Duration](c *run, bound any, unit D) D {
	switch bound {
	case "unbounded":
		return tenon.Unbounded
	case "current":
		return 0
	}
	units, err := json.Number(fmt.Sprint(bound)).Float64()
	if err != nil {
		c.Fatal(err)
	}
	return D(units) * unit
}

func (c *run) window() error {
	options := tenon.WindowOptions{By: c.Args.Keys, Order: sortKeys(c.Args.OrderBy), MinPeriods: c.Args.MinPeriods, Agg: tenon.SQL(c.Args.Agg.sql() + " as a")}
	var unit time.Duration
	for _, column := range c.Inputs[0].Columns {
		if len(options.Order) > 0 && column.Name == options.Order[0].Column {
			unit = tick(column.Type)
		}
	}
	switch before, after := c.Args.Preceding, c.Args.Following; {
	case c.Op != "window_range":
		options.Frame = tenon.RowFrame(edge(c, before, int64(1)), edge(c, after, int64(1)))
	case unit > 0:
		options.Frame = tenon.RangeFrame(edge(c, before, unit), edge(c, after, unit))
	default:
		options.Frame = tenon.RangeFrame(edge(c, before, 1.0), edge(c, after, 1.0))
	}
	return c.collect(c.query().Window(options).Select("a"))
}
