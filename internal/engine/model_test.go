package engine_test

import (
	"math/big"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spec"
)

// This file is the oracle: joins done a row at a time, sharing no code with the engine.

// cell is text, or null if nil.
type cell = *string

type table struct {
	names []string
	rows  [][]cell
}

// csv writes the table as the contract says Tenon does.
func (t table) csv() string {
	var out strings.Builder
	out.WriteString(strings.Join(t.names, ",") + "\n")
	for _, row := range t.rows {
		for i, c := range row {
			switch {
			case c == nil:
			case *c == "" || strings.ContainsAny(*c, ",\"\r\n"):
				out.WriteString(`"` + strings.ReplaceAll(*c, `"`, `""`) + `"`)
			default:
				out.WriteString(*c)
			}
			if i < len(row)-1 {
				out.WriteByte(',')
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// modelJoin joins tables whose first len(Keys) columns are the keys.
type modelJoin struct {
	spec.Join
	left, right table
}

func (m modelJoin) key(row []cell) (parts []string, hasEmpty bool) {
	for i, k := range m.Keys {
		var part string
		if row[i] != nil {
			part = *row[i]
		}
		if m.Trim {
			part = strings.TrimSpace(part)
		}
		if m.IgnoreCase {
			part = strings.ToLower(part)
		}
		if number, ok := new(big.Rat).SetString(part); ok && k.Type == "number" {
			part = number.String()
		}
		parts, hasEmpty = append(parts, part), hasEmpty || part == ""
	}
	return parts, hasEmpty
}

func (m modelJoin) matches(row []cell, others [][]cell) (found [][]cell) {
	key, hasEmpty := m.key(row)
	for _, other := range others {
		if otherKey, _ := m.key(other); slices.Equal(key, otherKey) && (m.NullsEqual || !hasEmpty) {
			found = append(found, other)
		}
	}
	return found
}

func (m modelJoin) pair(left, right []cell) []cell {
	n, side := len(m.Keys), "both"
	if left == nil {
		left, side = slices.Concat(right[:n], make([]cell, len(m.left.names)-n)), "right_only"
	}
	if right == nil {
		right, side = make([]cell, len(m.right.names)), "left_only"
	}
	row := slices.Concat(left, right[n:])
	if m.Indicator != "" {
		row = append(row, &side)
	}
	return row
}

func (m modelJoin) unmatched(side, other table) table {
	return table{side.names, slices.DeleteFunc(slices.Clone(side.rows), func(row []cell) bool { return m.matches(row, other.rows) != nil })}
}

func (m modelJoin) result() table {
	switch m.Kind {
	case spec.Anti:
		return m.unmatched(m.left, m.right)
	case spec.Semi:
		return table{m.left.names, slices.DeleteFunc(slices.Clone(m.left.rows), func(row []cell) bool { return m.matches(row, m.right.rows) == nil })}
	}
	out := table{names: slices.Concat(m.left.names, m.right.names[len(m.Keys):])}
	if m.Indicator != "" {
		out.names = append(out.names, m.Indicator)
	}
	outer, inner, pair := m.left, m.right, m.pair
	if m.Kind == spec.Right {
		outer, inner, pair = m.right, m.left, func(right, left []cell) []cell { return m.pair(left, right) }
	}
	for _, row := range outer.rows {
		found := m.matches(row, inner.rows)
		if found == nil && m.Kind != spec.Inner {
			found = [][]cell{nil}
		}
		for _, other := range found {
			out.rows = append(out.rows, pair(row, other))
		}
	}
	if m.Kind == spec.Full {
		for _, row := range m.unmatched(m.right, m.left).rows {
			out.rows = append(out.rows, m.pair(nil, row))
		}
	}
	return out
}

func (m modelJoin) account(side, other table) spec.SideReport {
	report := spec.SideReport{Rows: int64(len(side.rows)), Unmatched: int64(len(m.unmatched(side, other).rows))}
	report.Matched = report.Rows - report.Unmatched
	for _, row := range side.rows {
		if _, hasEmpty := m.key(row); hasEmpty {
			report.EmptyKeys++
		}
	}
	return report
}

func (m modelJoin) repeats(side table) bool {
	return slices.ContainsFunc(side.rows, func(row []cell) bool { return len(m.matches(row, side.rows)) > 1 })
}

func (m modelJoin) report() spec.JoinReport {
	return spec.JoinReport{
		Kind: m.Kind, Left: m.account(m.left, m.right), Right: m.account(m.right, m.left), Rows: int64(len(m.result().rows)),
		ManyToMany: slices.ContainsFunc(m.left.rows, func(row []cell) bool {
			return len(m.matches(row, m.left.rows)) > 1 && len(m.matches(row, m.right.rows)) > 1
		}),
	}
}
