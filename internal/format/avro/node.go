package avro

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// wire is how a value lies in a block.
type wire uint8

// A map lies as an array of records of a key and a value, so it has no wire of its own.
const (
	wireNull wire = iota
	wireBoolean
	wireInt
	wireLong
	wireEnum
	wireFloat
	wireDouble
	wireBytes
	wireString
	wireFixed
	wireArray
	wireRecord
	wireUnion
)

// maxParts bounds the types within one column. A short schema can have any number, by naming a type twice at each level.
const maxParts = 1 << 17

// node is a type of a file's schema. Named types are shared, and a recursive one makes a cycle.
type node struct {
	wire     wire
	name     string         // without its namespace
	size     int            // in bytes, of a boolean, a float, a double or a fixed
	symbols  *column.Vector // of an enum
	children []*node        // an array's item, a record's fields or a union's branches
	names    []string       // of a record's fields
	empty    bool           // its values take no bytes

	readAs       column.Type
	refusal      string        // why it cannot be read, if it cannot. It can still be skipped
	low, high    int64         // the values that an int, a long or an enum may have
	beyond       column.Int128 // the least magnitude that a decimal may not have
	merged       bool          // a union of several branches besides null, which reads as a struct
	parts, depth int           // of readAs
}

// refuse keeps the first reason. The type is then only a name for bytes that nobody will see.
func (n *node) refuse(reason string) {
	n.refusal, n.readAs, n.parts, n.depth = cmp.Or(n.refusal, reason), column.Of(column.Binary), 1, 0
}

// setFlat gives n a flat type, and the range that goes with it.
func (n *node) setFlat(t column.Type) {
	n.readAs, n.parts, n.low, n.high = t, 1, math.MinInt64, math.MaxInt64
	switch bits := 8 * t.Kind.Width(); {
	case n.wire == wireEnum:
		n.low, n.high = 0, int64(n.symbols.Len-1)
	case t.Kind == column.Time:
		n.low, n.high = 0, column.SecondsPerDay*t.Unit.PerSecond()
	case t.Kind == column.Decimal:
		n.beyond = format.DecimalLimits[t.Precision]
	case t.Kind.IsUnsigned() && bits < 64:
		n.low, n.high = 0, 1<<bits-1
	case bits < 64:
		n.low, n.high = -1<<(bits-1), 1<<(bits-1)-1
	}
}

// setNested gives n a type that is made of its children's, and adds the given levels to them.
func (n *node) setNested(t column.Type, levels int) {
	n.readAs, n.parts, n.depth = t, levels, levels
	var refusal string
	for _, child := range n.children {
		if child.wire != wireNull || n.wire != wireUnion {
			n.parts, n.depth = min(n.parts+child.parts, maxParts+1), max(n.depth, child.depth+levels)
		}
		refusal = cmp.Or(refusal, child.refusal)
	}
	switch {
	case refusal != "":
		n.refuse(refusal)
	case n.depth > column.MaxDepth:
		n.refuse(fmt.Sprintf("its type nests more than %d deep", column.MaxDepth))
	case n.parts > maxParts:
		n.refuse(fmt.Sprintf("its type is made of more than %d others", maxParts))
	}
}

// members returns the types of a record's fields.
func (n *node) members() column.Schema {
	members := make(column.Schema, len(n.children))
	for i, child := range n.children {
		members[i] = column.Field{Name: n.names[i], Type: child.readAs}
	}
	return members
}

// closeRecord follows the last of a record's fields.
func (n *node) closeRecord() {
	n.empty = true
	for _, child := range n.children {
		n.empty = n.empty && child.empty
	}
	n.setNested(column.StructOf(n.members()...), 1)
}

// arrayOf returns an array that reads as a list.
func arrayOf(item *node) *node {
	n := &node{wire: wireArray, name: "array", children: []*node{item}}
	n.setNested(column.ListOf(item.readAs), 1)
	return n
}

// mapOf returns an array of entries that reads as a map.
func mapOf(key, value *node) *node {
	entry := &node{wire: wireRecord, children: []*node{key, value}, names: []string{"key", "value"}}
	entry.closeRecord()
	n := &node{wire: wireArray, name: "map", children: []*node{entry}}
	n.setNested(column.MapOf(key.readAs, value.readAs), 0)
	return n
}

// unionOf returns a union that reads as its one branch besides null, or else as a struct with a member for each.
func unionOf(branches []*node) *node {
	n := &node{wire: wireUnion, name: "union", children: branches}
	var members []column.Field
	taken := map[string]bool{}
	for i, branch := range branches {
		if branch.wire == wireNull {
			continue
		}
		name := branch.name
		for taken[name] {
			name = fmt.Sprintf("%s_%d", name, i+1)
		}
		members, taken[name] = append(members, column.Field{Name: name, Type: branch.readAs}), true
	}
	switch len(members) {
	case 0:
		n.setFlat(column.Of(column.Null))
	case 1:
		n.setNested(members[0].Type, 0)
	default:
		n.merged = true
		n.setNested(column.StructOf(members...), 1)
	}
	return n
}

// optional returns the value of a union of null and one other type, and the byte that comes before such a value.
func (n *node) optional() (value *node, tag byte, ok bool) {
	if n.wire == wireUnion && len(n.children) == 2 {
		for i, branch := range n.children {
			if branch.wire != wireNull && n.children[1-i].wire == wireNull {
				return branch, byte(2 * i), true
			}
		}
	}
	return n, 0, false
}
