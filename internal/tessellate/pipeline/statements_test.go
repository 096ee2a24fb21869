package pipeline_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// rule is statements with " ; " between, the rows that they are given, and those that they give.
type rule struct{ statements, in, want string }

func checkRules(t *testing.T, rules []rule) {
	t.Helper()
	for _, r := range rules {
		check(t, transforming(strings.Split(r.statements, " ; ")...), r.in, r.want)
	}
}

func TestStatements(t *testing.T) {
	const abc = "a,b,c / 1,x,7"
	checkRules(t, []rule{
		{"code ~/^A/ ; qty|int ; name -> item ; code -> ; EU => zone|string", "code,name,qty / A1,bolt, / B7,nut,4 / A2,pin,9", "item,qty,zone / bolt,0,EU / pin,9,EU"},
		{"007 => d ; 007 => e|int ; -1.5=>f|double", "a / 1", "a,d,e,f / 1,007,7,-1.5"},
		{`'it''s, ok' => d ; "a\"b\tc\u00e9" => e ; '' => f`, "a / 1", "a,d,e,f / 1,\"it's, ok\",\"a\"\"b\tcé\","},
		{"=> d|Long ; => e|long ; => f|boolean ; => g ; => h|double", "a / 1", "a,d,e,f,g,h / 1,,0,false,,0.0"},
		{`"\ud83d\ude00" => d`, abc, "error: write the character itself"},
		{"x => d|int", abc, `error: p.json:1: "x" is not a whole number of 32 bits`},
		{"1700000000 => t|DateTime|yyyyMMdd ; 20240305 => u|DateTime|yyyyMMdd ; u|Long", "a / 1", "a,t,u / 1,19700120,1709596800000"},
		{"a|double", abc, "a,b,c / 1.0,x,7"},
		{"b|int", abc, `error: p.json:1: standard input:2: column "b": "x" is not a whole number`},
		{"b|int ; b ->", abc, `error: "x" is not a whole number`},
		{"a", abc, "error: a column alone does nothing"},
		{"a +> d ; a+>e|double", abc, "a,b,c,d,e / 1,x,7,1,1.0"},
		{"a +> a|double", abc, "a,b,c / 1.0,x,7"},
		{"a -> d|double", abc, "d,b,c / 1.0,x,7"},
		{"1 -> d ; 2|double ; 0 ->", abc, "d,c / x,7.0"},
		{"3 ->", abc, "error: there is no column 3"},
		{"a + b ->", abc, "error: a statement takes one column"},
		{"a -> b", abc, `error: two columns would be named "b"`},
		{"a +> b", abc, `error: two columns would be named "b"`},
		{"A ->", abc, `error: there is no column "A"; the columns are "a", "b", "c" (the closest is "a")`},
		{"a ->", "a / 1", "error: every column is dropped"},
		{"a ->", "a,a / 1,2", `error: several columns are named "a"`},
		{"'Unit Price' -> 'a/b-c.d' ; ~@#$%^&_ -> e", "Unit Price,~@#$%^&_ / 1,2", "a/b-c.d,e / 1,2"},
		{"Unit Price ->", abc, `error: at character 6: "Price ->" is not expected here (a name with a space`},
		{"1a ->", abc, "error: at character 1: a column's name or position is expected"},
		{"t|DateTime|yyyy -> u", "t / 2024", "u / 2024"},
		{"a|Long|- -> b", "a / - / 3", "b /  / 3"},
		{"a|lng", abc, `error: "lng" is not a type (the closest is "long")`},
		{"a + b ~/x/", "a,b / x,x / x,y / y,x / axb,xx", "a,b / x,x / axb,xx"},
		{"a ~/^$/", "a,b / ,1 / x,2", "a,b / ,1"},
		{"a ~/^x//y$/", "a / x/y / xy", "a / x/y"},
		{"a|double ; a ~/\\.0$/", "a / 1 / 1.5", "a / 1.0"},
		{"a ~/^(?!x)\\p{Alpha}++$/", "a / xy / yx / y1", "a / yx"},
		{"a ~/(/", abc, "error: the regular expression is malformed"},
		{"a ~/x", abc, "error: a / is not closed"},
	})
}

func TestTypes(t *testing.T) {
	checkRules(t, []rule{
		{"a|int ; b|long ; c|float ; d|double ; e|boolean ; f|short", "a,b,c,d,e,f / ,,,,,", "a,b,c,d,e,f / 0,0,0.0,0.0,false,0"},
		{"a|Integer ; b|Long ; c|Float ; d|Double ; e|Boolean ; f|Short ; g|Character", "a,b,c,d,e,f,g / ,,,,,,", "a,b,c,d,e,f,g / ,,,,,,"},
		{"a|STRING ; b|Json ; c|datetime|yyyy ; d|INSTANT|yyyy", "a,b,c,d / x,1,2024,2025", "a,b,c,d / x,1,2024,2025"},
		{"a|INT", "a / 1", `error: "INT" is not a type`},
		{"a|int", "a / 2147483647 / -2147483648 / +007", "a / 2147483647 / -2147483648 / 7"},
		{"a|int", "a / 2147483648", "error: is not a whole number of 32 bits"},
		{"a|long", "a / 9223372036854775808", "error: is not a whole number of 64 bits"},
		{"a|int", "a / 1.0", `error: "1.0" is not a whole number`},
		{"a|int", "a /  1", `error: " 1" is not a whole number`},
		{"a|double ; a|int", "a / 1.9 / -1.9", "a / 1 / -1"},
		{"a|double ; a|long", "a / NaN", `error: "NaN" is not a whole number`},
		{"a|double", "a / 3 / 1e7 / 9999999 / 0.001 / 0.00012 / -0 / 1.5d / -Infinity", "a / 3.0 / 1.0E7 / 9999999.0 / 0.001 / 1.2E-4 / -0.0 / 1.5 / -Infinity"},
		{"a|float", "a / 0.1 / 16777217", "a / 0.1 / 1.6777216E7"},
		{"a|float", "a / 1e39", "error: is not a number that fits a float of 32 bits"},
		{"a|double", "a / inf", "error: is not a number"},
		{"a|boolean", "a / TRUE / tRuE / yes / 1", "a / true / true / false / false"},
		{"a|char", "a / é", "a / é"},
		{"a|char", "a / ab", "error: is not one character"},
		{"a|Long|- ; b|long|- ; c|string|n/a", "a,b,c / -,-,n/a / 1,2,x", "a,b,c / ,0, / 1,2,x"},
		{"a|DateTime ; a +> b|Long", "a / 2024-03-05 01:32:10.000123 UTC", "a,b / 2024-03-05 01:32:10.000123 UTC,1709602330123"},
		{"a|Long ; a|DateTime|dd MMM yyyy HH:mm", "a / 1709602330123", "a / 05 Mar 2024 01:32"},
		{"a|DateTime|MM ; a|DateTime|yyyy-MM-dd", "a / 03", "a / 1970-03-01"},
		{"a|DateTime|yyyy-MM-dd", "a / 2024-02-30", "error: does not fit the pattern yyyy-MM-dd"},
		{"a|DateTime|yyyy", "a / 2024-03-05", "error: does not fit the pattern yyyy"},
		{"a|DateTime|yyyy-bb", "a / 1", "error: has the letter b"},
		{"a|Instant", "a / 2024-03-05T01:32:10Z / 2024-03-05T02:32:10.5+01:00", "a / 2024-03-05T01:32:10Z / 2024-03-05T01:32:10.500Z"},
		{"a|Instant", "a / 2024-03-05T01:32:10.123456789Z", `a / 2024-03-05T01:32:10.123456Z / note: 1 time in column "a" lost the digits that are finer than "Instant" holds`},
		{"a|Instant ; a|Long", "a / 2024-03-05T01:32:10.1234Z", `a / 1709602330123 / note: 1 time in column "a" lost the digits that are finer than "Long" holds`},
		{"'2024-03-05T01:32:10.1234567Z' => b|Instant", "a / 1", `a,b / 1,2024-03-05T01:32:10.123456Z / note: 1 time in column "b" lost the digits that are finer than "Instant" holds`},
		{"a|Instant ; a|boolean", "a / 2024-03-05T01:32:10Z", "error: neither true nor false"},
		{"a|Instant", "a / 2024-03-05T01:32:10", "error: is not an instant"},
		{"a|Instant|HH:mm:ss.SSSSSS", "a / 01:32:10.123456", `a / 01:32:10.123000 / note: 1 time in column "a" lost the digits that are finer than "Instant|HH:mm:ss.SSSSSS" holds`},
		{"a|Instant|Nanos|ss.SSSSSSSSS ; b|Instant|Micros|ss.SSSSSS", "a,b / 10.123456789,10.123456", "a,b / 10.123456789,10.123456"},
		{
			"a|Instant ; a +> b|Instant|Twelfths ; a +> c|Instant|sixths ; a +> d|Instant|FOURTHS ; a +> e|Instant|Hours|yyyyMMddHH ; a ->",
			"a / 2024-03-05T01:32:00Z", "b,c,d,e / 20240305PT5M018,20240305PT10M009,20240305PT15M006,2024030501",
		},
		{"a|Instant|Twelfths ; a|Instant", "a / 20240305PT5M018", "a / 2024-03-05T01:30:00Z"},
		{"a|Instant|Days", "a / 1", "error: the unit Days needs a pattern"},
		{"a|json ; ^toJson{} ->", `a / "{""x"": [1, 2.50]}" / plain / 1 / null`, `json / "{""a"":{""x"":[1,2.50]}}" / "{""a"":""plain""}" / "{""a"":1}" / "{""a"":null}"`},
	})
}

func TestTheEnvironmentReplacesDefaultPatterns(t *testing.T) {
	t.Setenv("TESS_DATE_TYPE_FORMAT", "dd.MM.yyyy")
	t.Setenv("TESS_INSTANT_TYPE_FORMAT", "Twelfths")
	checkRules(t, []rule{{"a|DateTime ; a +> b|Instant", "a / 05.03.2024", "a,b / 05.03.2024,20240305PT5M000"}})
}

func TestFunctions(t *testing.T) {
	const abc = "a,b,c / 1,x,7"
	checkRules(t, []rule{
		{"^ensureFields{} -> c + d + a|double + e|int", abc, "c,d,a,e / 7,,1.0,0"},
		{"^ensureFields{} ->", abc, "error: needs the names of its results"},
		{"^ensureFields{} -> 0", abc, "error: needs the names of its results"},
		{"^ensureField{} -> a", abc, `error: "ensureField" is not a function (the closest is "ensureFields")`},
		{"a ^toJson -> j", abc, "error: { is missing"},
		{"^toJson{}", abc, "error: +> or -> is missing"},
		{"^fixedWidth{width:4, insertAt:1} ->", "a,b / x,y", "column1,column2,column3,column4 / x,,,y"},
		{"^fixedWidth{} -> p + q + r + s", "a,b / x,y", "p,q,r,s / x,y,,"},
		{"^fixedWidth{insertAt:-4} -> p + q + r + s|int", "a,b / x,07", "p,q,r,s / ,,x,7"},
		{"a|int ; b|DateTime|yyyy ; ^fixedWidth{insertAt:1} -> p + q + r ; r|Long ; ^toJson{} ->", "a,b / 1,1971", `json / "{""p"":1,""q"":null,""r"":31536000000}"`},
		{"^fixedWidth{width:1000000} ->", abc, "error: needs a width from 1 to 4,099"},
		{"^fixedWidth{width:2} ->", abc, "error: standard input:2: the row has 3 cells, and the fixed width is 2"},
		{"^trimToNull{unknown:1} -> ; ^toJson{} ->", "a,b,c / \t , x ,", `json / "{""a"":null,""b"":"" x "",""c"":null}" / note: p.json:1: ignored "unknown", which is no parameter of ^trimToNull`},
		{"^toJson ->", abc, "error: a function needs a space before it, and {} after it"},
		{"a~/x/", abc, "error: ~/ needs a space before it"},
		{"a ^trimToNull{} ->", "a,b /  , ", "b,a /  ,"},
		{"a|int ; c|double ; ^toJson{} ->", abc, `json / "{""a"":1,""b"":""x"",""c"":7.0}"`},
		{"b + a ^toJson{} -> j", abc, `c,j / 7,"{""b"":""x"",""a"":""1""}"`},
		{"b ^toJson{} +> j", abc, `a,b,c,j / 1,x,7,"{""b"":""x""}"`},
		{"^fromJson{} -> a + b|Long + c + d|int + e|double", `id,json / 1,"{""x"":{""a"":""}""},""\u0061"":""é\n,"",""b"":1.9,""c"":[1,{}],""e"":2}" / 2,[] / 3,`, "id,a,b,c,d,e / 1,\"é / ,\",1,\"[1,{}]\",0,2.0 / 2,,,,0,0.0 / 3,,,,0,0.0 / note: 1 row in column \"json\" held no JSON object, so ^fromJson gave nulls"},
		{"^fromJson{} -> a", `json / "{""a"":1" / "{""a"":""\ud83d\ude00\u00e9\/\\\""""}"`, `a /  / "😀é/\""" / note: 1 row in column "json" held no JSON object, so ^fromJson gave nulls`},
		{"^fromJson{} -> a", `json / "{""a"":""\ud83d\u0041""}"`, "error: is not UTF-8"},
		{"^fromJson{} -> a", "json / \"{\"\"a\"\":\"\"\xe9\\n\"\"}\"", "error: is not UTF-8"},
		{"^toJson{} ->", "a / \xe9", "error: is not UTF-8"},
		{"j ^fromJson{} +> t|DateTime|yyyy + k|json + s|json ; j -> ; ^toJson{} ->", `j / "{""t"":1709602330123,""k"":{""x"":true},""s"":""1""}"`, `json / "{""t"":""2024"",""k"":{""x"":true},""s"":""1""}"`},
		{"^fromJson{} ->", "json / {}", "error: needs the names of its results"},
		{"^formatFields{} ->", `orderID,Ship.ToCity,a/b\c d-e / 1,2,3`, "order_id,ship_tocity,a_b_c_d_e / 1,2,3"},
		{"^formatFields{format:upperUnderscore} ->", "orderID,Ship.ToCity / 1,2", "ORDER_ID,SHIP_TOCITY / 1,2"},
		{"^formatFields{format:camelCase} ->", "Order ID,unit_price / 1,2", "OrderId,UnitPrice / 1,2"},
		{"aB ^formatFields{} ->", "aB,cD / 1,2", "cD,a_b / 2,1"},
		{"^formatFields{} ->", "a b,a-b / 1,2", `error: two columns would be named "a_b"`},
		{"^formatFields{format:camel} ->", abc, `error: the closest is "camelCase"`},
		{
			"a ^hash{bits:128} +> b ; a ^hash{} +> c ; a ^hash{modulo:16} +> d ; a ^hash{bits:64} +> e|string ; a ^hash{modulo:10} +> f|string",
			"a / oak / ", "a,b,c,d,e,f / oak,e5481583a7a2e4a86db7c7e41587df11,-6276713140305180443,5,e5481583a7a2e4a8,7 / ,,,,,",
		},
		{"^sourcePath{} +> f", abc, "error: standard input is no file"},
		{"^hash{} -> h", "a,b / ,", "h / "},
		{"^hash{bits:128} +> h|Long", abc, "error: ^hash gives a string"},
		{"^hash{bits:128, modulo:2} +> h", abc, "error: modulo needs 64 bits"},
		{"^hash{bits:32} +> h", abc, "error: takes 64 or 128"},
		{"^tsid{node:east} +> id", abc, "error: needs nodeCount"},
		{"^tsid{node:4, nodeCount:4} +> id", abc, "error: node must be from 0 to 3"},
		{"^tsid{} +> id|int", abc, "error: gives a Long or a string"},
	})
}

func TestSeveralValuesAreHashedBehindTheirLengths(t *testing.T) {
	together := runWith(settings[0], transforming("^hash{} -> h"), "a,b,c\noak,,é\n")
	alone := runWith(settings[0], transforming(`"\x01\x03\x00\x00\x00oak\x00\x01\x02\x00\x00\x00é" => m`, "m ^hash{} -> h", "a ->"), "a\n1\n")
	if together != alone || !regexp.MustCompile(`^h\n-?\d+\n$`).MatchString(alone) {
		t.Errorf("got %q, want %q", together, alone)
	}
}

func TestIdentifiersAscendWithTheRows(t *testing.T) {
	const rows, year2020 = 9000, 1577836800000
	for _, s := range settings {
		before := time.Now().UnixMilli()
		got := strings.Fields(runWith(s, transforming("^tsid{node:5, nodeCount:1024, counterToZero:true} +> id", "a ->"), "a\n"+strings.Repeat("1\n", rows)))[1:]
		var ids []int64
		for _, line := range got {
			id, _ := strconv.ParseInt(line, 10, 64)
			if ids = append(ids, id); id>>12&1023 != 5 || id>>22+year2020 < before || id>>22+year2020 > time.Now().UnixMilli()+3 {
				t.Fatalf("%s is not of node 5 and of this time", line)
			}
		}
		if len(slices.Compact(ids)) != rows || !slices.IsSorted(ids) || ids[0]&4095 != 0 {
			t.Errorf("with %+v, the %d identifiers do not ascend from a count of 0", s, len(ids))
		}
	}
}

func TestIdentifiersAreSpeltByTheirFormat(t *testing.T) {
	for call, want := range map[string]string{
		"^tsid{} -> id|string": "[0-9A-HJKMNP-TV-Z]{13}", "^tsid{format:'K-%s!'} -> id": "K-[0-9a-hjkmnp-tv-z]{13}!", "^tsid{format:%X} -> id": "[0-9A-F]{16}",
		"^tsid{format:%x} -> id": "[0-9a-f]{16}", "^tsid{format:%d, epoch:1700000000000} -> id": `\d+`, "^tsid{format:%z, node:east, nodeCount:8} -> id": "[0-9A-Za-z]{11}",
	} {
		if got := runWith(settings[0], transforming(call), "a\n1\n"); !regexp.MustCompile("^a,id\n1," + want + "\n$").MatchString(got) {
			t.Errorf("%s: got %q", call, got)
		}
	}
}

func TestTheEarliestRowFailsTheRun(t *testing.T) {
	checkRules(t, []rule{
		{"a|int ; b|int", "a,b / 1,1 / 2,early / late,3", `error: standard input:3: column "b": "early"`},
		{"b ~/y/ ; a|int ; b|int", "a,b / 1,1 / 2,early / late,y", `error: standard input:3: column "b": "early"`},
	})
	check(t, joining(`["a|int", {"head": {"rows": 2}}]`), "a / 1 / 2 / x", "a / 1 / 2")
	check(t, joining(`["a|int", {"head": {"rows": 3}}]`), "a / 1 / 2 / x", `error: "x" is not a whole number`)
}
