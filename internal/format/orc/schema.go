package orc

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tenon/tenon/internal/column"
)

// These attributes of a type keep what ORC's own types cannot say: Tenon's name for it, and the length of fixed binary.
const (
	typeAttributeName   = "tenon.type"
	lengthAttributeName = "tenon.length"
)

// sparkAttributeName holds Spark's own name for a type.
const sparkAttributeName = "spark.sql.catalyst.type"

// unstored is the id of a struct that the file does not have: a map's entries, or the row around a root that is no struct.
const unstored = -1

// uint64Digits is the precision of the decimal that holds a uint64.
const uint64Digits = 20

// node is a column of the file, at any depth. Its children match those of its Type.
type node struct {
	column.Field
	id         int
	kind       typeKind
	children   []*node
	statistics []byte // the footer's message
	refusal    string // why it cannot be read
}

// storedKinds is what each of Tenon's kinds is written as.
var storedKinds = [...]typeKind{
	column.Null: kindByte, column.Bool: kindBool, column.Int8: kindByte, column.Int16: kindShort, column.Int32: kindInt,
	column.Int64: kindLong, column.Uint8: kindShort, column.Uint16: kindInt, column.Uint32: kindLong, column.Uint64: kindDecimal,
	column.Float32: kindFloat, column.Float64: kindDouble, column.Decimal: kindDecimal, column.Date: kindDate, column.Time: kindLong,
	column.Timestamp: kindTimestamp, column.Duration: kindLong, column.UUID: kindBinary, column.Text: kindString,
	column.String: kindString, column.Binary: kindBinary, column.List: kindList, column.Struct: kindStruct, column.Map: kindMap,
}

// readTypes is what each of ORC's kinds is read as, unless an attribute says otherwise.
var readTypes = map[typeKind]column.Type{
	kindBool: {Kind: column.Bool}, kindByte: {Kind: column.Int8}, kindShort: {Kind: column.Int16}, kindInt: {Kind: column.Int32},
	kindLong: {Kind: column.Int64}, kindFloat: {Kind: column.Float32}, kindDouble: {Kind: column.Float64},
	kindString: {Kind: column.String}, kindVarchar: {Kind: column.String}, kindChar: {Kind: column.String},
	kindBinary: {Kind: column.Binary}, kindDecimal: {Kind: column.Decimal}, kindDate: {Kind: column.Date},
	kindTimestamp: {Kind: column.Timestamp, Unit: column.Nano}, kindInstant: {Kind: column.Timestamp, Unit: column.Nano, Zoned: true},
	kindList: {Kind: column.List}, kindMap: {Kind: column.Map}, kindStruct: {Kind: column.Struct},
}

func storedKind(t column.Type) typeKind {
	if t.Kind == column.Timestamp && t.Zoned {
		return kindInstant
	}
	return storedKinds[t.Kind]
}

// members returns the fields of a type that are columns of their own in a file.
func members(t column.Type) []column.Field {
	if t.Kind == column.Map {
		return t.Element().Fields
	}
	return t.Fields
}

// appendTypes appends the messages of t and of all within it. A message's position is its column's id.
func appendTypes(types []message, t column.Type) []message {
	id, kind := len(types), storedKind(t)
	types = append(types, nil)
	var children []byte
	m := message{}.uint(typeKindField, uint64(kind))
	for _, member := range members(t) {
		children = protowire.AppendVarint(children, uint64(len(types)))
		if types = appendTypes(types, member.Type); kind == kindStruct {
			m = m.bytes(typeNames, []byte(member.Name))
		}
	}
	switch {
	case children != nil:
		m = m.bytes(typeChildren, children)
	case t.Kind == column.Decimal:
		m = m.uint(typePrecision, uint64(t.Precision)).uint(typeScale, uint64(t.Scale))
	case t.Kind == column.Uint64:
		m = m.uint(typePrecision, uint64Digits).uint(typeScale, 0).bytes(typeAttribute, pair(typeAttributeName, t.String()))
	case t.Size > 0:
		m = m.bytes(typeAttribute, pair(lengthAttributeName, strconv.Itoa(int(t.Size))))
	case !readTypes[kind].Equal(t.Declared()):
		m = m.bytes(typeAttribute, pair(typeAttributeName, t.String()))
	}
	types[id] = m
	return types
}

// schemaReader makes a tree of a footer's types, which are listed parents first.
type schemaReader struct {
	parser
	types, statistics [][]byte
	next              int
	bytes             float64 // about what all the values take in memory
	unscaled          []*node // decimals that declare no precision
}

// read returns the root, which is a struct. Nested types are not complete until settleType.
func (r *schemaReader) read() (*node, error) {
	root := r.node(0, 0)
	switch {
	case r.err != nil:
		return nil, r.err
	case root.kind != kindStruct:
		root.Name = "value"
		return unstoredStruct("", root), nil
	case len(root.children) == 0:
		return nil, unsupported("the ORC file has no columns")
	}
	return root, nil
}

func unstoredStruct(name string, children ...*node) *node {
	return &node{Field: column.Field{Name: name, Type: column.StructOf()}, id: unstored, kind: kindStruct, children: children}
}

func (r *schemaReader) node(id uint64, depth int) *node {
	n := &node{id: r.next}
	if r.err == nil && depth > column.MaxDepth+1 {
		r.err = unsupported(fmt.Sprintf("the ORC file's types nest more than %d deep", column.MaxDepth))
	} else if r.err == nil && (id != uint64(r.next) || r.next == len(r.types)) {
		r.err = errors.New("its types do not form a tree")
	}
	if r.err != nil {
		return n
	}
	r.next++
	var children []uint64
	var names, attributes [][]byte
	for f := range r.fields(r.types[id]) {
		switch f.number {
		case typeChildren:
			children = r.numbers(children, f)
		case typeNames:
			names = append(names, f.bytes)
		case typeAttribute:
			attributes = append(attributes, f.bytes)
		}
	}
	for i := 0; i < len(children) && r.err == nil; i++ {
		n.children = append(n.children, r.node(children[i], depth+1))
	}
	r.setType(n)
	r.nameChildren(n, names)
	r.useStatistics(n)
	for _, attribute := range attributes {
		r.useAttribute(n, attribute)
	}
	return n
}

func (r *schemaReader) setType(n *node) {
	var precision, scale uint64
	for f := range r.fields(r.types[n.id]) {
		switch f.number {
		case typeKindField:
			n.kind = typeKind(f.value)
		case typePrecision:
			precision = f.value
		case typeScale:
			scale = f.value
		}
	}
	var known bool
	switch n.Type, known = readTypes[n.kind]; {
	case n.kind == kindUnion:
		n.refuse("a union")
	case !known:
		n.refuse(fmt.Sprintf("ORC's type number %d", n.kind))
	case n.kind != kindDecimal:
	case precision == 0:
		n.Type.Precision, r.unscaled = column.MaxPrecision, append(r.unscaled, n)
	case precision > column.MaxPrecision || scale > precision:
		n.refuse(fmt.Sprintf("decimal(%d,%d)", precision, scale))
	default:
		n.Type.Precision, n.Type.Scale = uint8(precision), uint8(scale)
	}
}

func (n *node) refuse(name string) {
	n.Type, n.children, n.refusal = column.Of(column.Binary), nil, "it holds "+name+", which is a type that Tenon lacks"
}

func (r *schemaReader) nameChildren(n *node, names [][]byte) {
	switch count := len(n.children); {
	case r.err != nil:
	case n.kind == kindStruct && count == len(names):
		for i, child := range n.children {
			child.Name = string(names[i])
		}
	case n.kind == kindList && count == 1:
		n.children[0].Name = "element"
	case n.kind == kindMap && count == 2:
		n.children[0].Name, n.children[1].Name = "key", "value"
		n.children = []*node{unstoredStruct("entries", n.children...)}
	case count > 0 || n.Type.Kind.IsNested():
		r.err = errors.New("a type has the wrong number of members")
	}
}

// useStatistics adds up the size of the values, and gives a coarser unit to timestamps that nanoseconds cannot reach.
func (r *schemaReader) useStatistics(n *node) {
	if n.id >= len(r.statistics) {
		return
	}
	var p parser // statistics are only hints, so their damage does not count
	n.statistics = bytes.Clone(r.statistics[n.id])
	for f := range p.fields(n.statistics) {
		switch f.number {
		case statisticsValues:
			r.bytes += float64(f.value) * float64(n.Type.Kind.Width())
		case statisticsStrings:
			r.bytes += float64(max(protowire.DecodeZigZag(p.values(f.bytes)[rangeSum]), 0))
		case statisticsBinary:
			r.bytes += float64(max(protowire.DecodeZigZag(p.values(f.bytes)[onlyField]), 0))
		case statisticsTimestamps:
			const reach = math.MaxInt64/1_000_000*2 + 1 // the first and last milliseconds that nanoseconds touch, zigzagged
			v := p.values(f.bytes)
			if n.Type.Kind == column.Timestamp && max(v[rangeLow], v[rangeHigh], v[rangeLowUTC], v[rangeHighUTC]) > reach {
				n.Type.Unit = column.Micro
			}
		}
	}
}

// useAttribute believes only a type that Tenon or Spark would have stored as the column is stored.
func (r *schemaReader) useAttribute(n *node, attribute []byte) {
	var texts [3]string
	for f := range r.fields(attribute) {
		if int(f.number) < len(texts) {
			texts[f.number] = string(f.bytes)
		}
	}
	switch name, value := texts[1], texts[2]; {
	case name == lengthAttributeName && n.kind == kindBinary:
		if size, err := strconv.ParseInt(value, 10, 32); err == nil && size > 0 {
			n.Type = column.Type{Kind: column.Binary, Size: int32(size)}
		}
	case name == sparkAttributeName && n.kind == kindLong && value == "timestamp_ntz":
		n.Type = column.Type{Kind: column.Timestamp, Unit: column.Micro}
	case name == sparkAttributeName && n.kind == kindLong && strings.HasPrefix(value, "interval "): // of days to seconds
		n.Type = column.Type{Kind: column.Duration, Unit: column.Micro}
	case name != typeAttributeName:
	case value == column.Of(column.Null).String() && n.kind == storedKinds[column.Null]:
		n.Type = column.Of(column.Null)
	default:
		if t, err := column.ParseType(value); err == nil && storedKind(t) == n.kind && !t.Kind.IsNested() && t.Kind != column.Decimal {
			n.Type = t
		}
	}
}

// settleType completes nested types from their children, and passes refusals up.
func (n *node) settleType() {
	for _, child := range n.children {
		child.settleType()
		if n.Type.Fields = append(n.Type.Fields, child.Field); n.refusal == "" {
			n.refusal = child.refusal
		}
	}
}
