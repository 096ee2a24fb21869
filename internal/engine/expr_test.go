package engine_test

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

// Each line is an expression, then what it gives for the one row of exprInput; or, after !, a part of its error.
const exprCases = `
a + b                          => 0.30
a * b - 1                      => -0.9800
code + 1                       => 8
'10' > code and code < '10'    => true
code                           => 007
big + 1                        => 12345678901234567891
big * big * big                => !more than 38 digits
i + 1                          => !does not fit in int64
i + 1 - 1                      => 9223372036854775807
-i - 1                         => -9223372036854775808
d * d + 1                      => 2.5625
7 -- 2                         => 7
7 / 2                          => 3.5
-7 // 2                        => -3
-7 % 2                         => -1
7.5 % 2                        => 1.5
1 + 2 * 3 - -1                 => 8
f * 2                          => 0.2
1e308 * 10                     => !too large
a / 0                          => !division by zero
code % 0                       => !division by zero
word + 1                       => !in:2: column "word": "Héllo wörld" is not a number
none + 1                       => NULL
empty + 1                      => NULL
(6 & 3) | (1 << 4) ^ ~0        => -19
1 << 63                        => !64 bits
code = 7                       => true
code = '7'                     => false
code < big                     => true
code < word                    => !is not a number
word < 'I'                     => true
code > '10'                    => false
f = 0.1                        => true
f = a                          => true
i = 9223372036854775807e0      => false
d > 1.2 and d < f * 20         => true
nan = nan and nan > 1e308      => true
-0e0 = 0e0                     => true
empty = ''                     => true
case when code = 1 then word || '' end => NULL
strftime(at, '%a %-d %b %y, %I:%M %p %z %%') => "Wed 31 Jan 24, 10:30 PM +00 %"
strftime(day, '%q')            => !there is no specifier %q
strftime(day, word)            => !the same for every row
strptime('1/2/2024 12:05 am', '%d/%m/%Y %I:%M %p') => 2024-02-01T00:05:00
strptime('2024-060 1.5+01:00', '%Y-%j %S.%f%z') => 2024-02-28T23:00:01.5Z
strptime('1/2/24', '%d/%m/%Y') => !is not a time in the format
strptime(word, '%Y')           => !in:2: column "word"
strptime(empty, '%Y')          => NULL
strptime('1', '%V')            => !not read
try_strptime('30 Feb 2024', '%d %b %Y') => NULL
try_strptime('2023 366', '%Y %j') => NULL
at at time zone 'Asia/Tokyo'   => 2024-02-01T07:30:00
day at time zone 'Europe/Oslo' => 2024-01-30T23:00:00Z
at at time zone 'Local'        => !is not a time zone
at at time zone word           => !is not a time zone
to_timestamp(1706740200.25)    => 2024-01-31T22:30:00.25Z
to_timestamp(1706740200000)    => !milliseconds
serial_date(45292.5)           => 2024-01-01
serial_timestamp(45292.5)      => 2024-01-01T12:00:00
serial_date(59)                => 1900-02-28
serial_date(60)                => !not that of a day
last_day(day + 1)              => 2024-02-29
time_bucket('1 week', day)     => 2024-01-29
time_bucket(interval 15 minutes, at + interval 14 minutes) => 2024-01-31T22:30:00Z
time_bucket('1 month 1 day', day) => !whole months
interval '1h30m' * 3           => 4h30m
-1.5 * interval '1.5s'         => -2.25s
day + code * interval 1 month  => 2024-08-31T00:00:00
interval 1 month * 0.5         => !fraction of a month
interval 1 day * i             => !out of range
now() = current_timestamp and today() = date(now()) and current_date > day => true
concat_ws('-', code, none, empty, 1) => 007--1
concat_ws(none, code)          => NULL
printf('%05d|%-4s|%.1f|%g|%%', code, code, d, 1 / 3) => 00007|007 |1.2|0.333333|%
printf('%d', a)                => !not a whole number
printf('%d %v', 1, 2)          => !printf has no %v
printf('%d')                   => !takes 1 value, and has 0
initcap(upper(word))           => Héllo Wörld
strip_accents(word || 'ø한')    => Hello worldo한
levenshtein(word, 'Hello')     => 7
string_split(word, ' ')[-1]    => wörld
string_split('a,b', ',')[3]    => NULL
len(string_split(word, ''))    => 11
list_contains(string_split('5 7', ' '), code + 0) => true
list_contains(string_split('5 7', ' '), code) => false
list_contains(string_split(word, ' '), 7) => !is not a number
list_contains(string_split(word, ' '), none) => NULL
word[1]                        => !expected a list
upper(string_split(word, ' ')) => !cannot stand here
json_extract('{"a": [1, {"b c": "x"}]}', '$.a[-1]') => "{""b c"":""x""}"
json_extract_string('{"a": [1, {"b c": "\u00e9"}]}', '/a/1/b c') => é
json_extract_string(word, 'a') => !is not JSON
json_extract('[]', '$[*]')     => !no wildcard
sum(a)                         => !sum is an aggregate
summ(a)                        => !the closest is sum
none = none                    => NULL
none is not distinct from none => true
code is distinct from 7        => false
empty is null                  => false
none = 1 or true               => true
none = 1 and false             => false
none = 1 and true              => NULL
not none = 1                   => NULL
(none = 1) is not true         => true
word = 'x' and word + 1 > 0    => false
code between 7 and 8           => true
code not between 1 and none    => NULL
code in (1, 7)                 => true
code in ('7', 'x')             => false
code not in (1, null)          => NULL
a in (0.1, 2)                  => true
word like 'H%w_rld'            => true
word like 'H%l%d'              => true
word not ilike 'hÉ%'           => false
'5%' like '5!%' escape '!'     => true
word ~ '^H.*d$'                => true
word ~ '('                     => !missing closing
case when a > 1 then word + 1 when b > 0.1 then 2.5 else 3 end => 2.5
case code when 7 then 'seven' end => seven
case when false then 1 end     => NULL
case when true then 1 else day end => !one result is
coalesce(none, code, 5)        => 007
coalesce(null, d, 1)           => 1.25
nullif(code, 7)                => NULL
greatest(i, none, 2)           => 9223372036854775807
least(d, f)                    => 0.1
cast(code as int8) + 1         => 8
a::decimal(5,3)                => 0.100
cast(d as int)                 => !does not fit in int64
try_cast(word as int)          => NULL
cast(true as int)              => 1
date(at)                       => 2024-01-31
cast(at as date)               => 2024-01-31
round(2.345, 2)                => 2.35
round(-2.5)                    => -3
round(1250, -2)                => 1300
round(f * 3, 2)                => 0.3
floor(-a) || ceil(a) || trunc(d) => -111
abs(-a)                        => 0.10
sqrt(16) + pow(2, 3)           => 12.0
ln(0)                          => !too large
upper(word) || length(word)    => HÉLLO WÖRLD11
substring(word, 2, 3) || left(word, -9) || right(word, 2) => éllHéld
concat(none, code, 1.50)       => 0071.50
none || 'x'                    => NULL
split_part(word, ' ', -1)      => wörld
lpad(code, 5, 'xy') || rpad(code, 2) => xy007007
trim('  a ') || ltrim(code, '0') => a7
replace(word, 'l', '') || strpos(word, 'w') => Héo wörd7
regexp_extract(word, 'w(.)', 1) => ö
regexp_replace(word, '(l+)', '<\1$>') => Hé<ll$>o wör<l$>d
day + 1                        => 2024-02-01
day + interval 1 month         => 2024-02-29
interval '1h0.75s' + interval '1 month 30m0.5s' => 1mo1h30m1.25s
interval '1h' - interval '90m0.5s' => -30m-0.5s
interval '8000000 months' + interval '8000000 months' => !out of range
day - interval '36 hours'      => 2024-01-29T12:00:00
at + interval '1.5s'           => 2024-01-31T22:30:01.5Z
day - date '2023-12-31'        => 31
timestamp '2024-02-02 00:00Z' - at => 1d1h30m
at - timestamp '2024-01-31 00:00Z' > interval '22h' => true
at > '2024-02-01T00:00+02:00'  => true
at > day                       => true
day = '2024-01-31'             => true
day < 5                        => !date does not compare with int64
year(day) + extract(month from at) + dayofweek(day) => 2028
date_trunc('week', day)        => 2024-01-29
date_trunc('quarter', at)      => 2024-01-01T00:00:00Z
date_diff('month', day, make_date(2024, 2, 1)) => 1
make_date(2023, 2, 29)         => !no such date
"CODE"                         => 007
cod + 1                        => !at character 1 (cod): there is no such column
a + * b                        => !at character 5 (*): expected a value
(a + b                         => !at its end: expected ")"
'open                          => !the quote is not closed
lengt(word)                    => !the closest is length
lower()                        => !needs 1 argument
a + true                       => !expected a number, and this is bool
a + ?                          => !1 question marks for 0 parameters
`

const exprInput = `i,d,f,nan,day,a,b,code,big,word,none,empty,at
9223372036854775807,1.25,0.1,NaN,2024-01-31,0.10,0.20,007,12345678901234567890,Héllo wörld,,"",2024-01-31T23:30+01:00
`

func TestExpressions(t *testing.T) {
	t.Parallel()
	for line := range strings.SplitSeq(strings.TrimSpace(exprCases), "\n") {
		text, want, _ := strings.Cut(line, " => ")
		input := typed(exprInput, "int64", "decimal(5,2)", "float64", "float64", "date")
		query := &spec.Select{Input: input, Columns: spec.Expression{Text: strings.TrimSpace(text)}}
		got, _, err := tryEncode(spec.Settings{}, query, spec.Write{NoHeader: true, Null: "NULL"})
		if part, fails := strings.CutPrefix(want, "!"); fails && (err == nil || !strings.Contains(err.Error(), part)) || !fails && got != want+"\n" {
			t.Errorf("%s\n got %q, %v", line, got, err)
		}
	}
}

// A row's digits after the point are its own, and a guarded row cannot fail, whatever else is in its batch.
func TestRowsOfABatchAreIndependent(t *testing.T) {
	t.Parallel()
	for _, batchRows := range []int{1, 2, 0} {
		input := typed("x\n1\n0.50\nn/a\n\n99999999999999999999\n")
		query := &spec.Select{Input: input, Columns: spec.Expression{Text: "case when x <> 'n/a' then x + 1 else -1 end as y"}}
		equal(t, "rows", encode(t, spec.Settings{BatchRows: batchRows}, query, spec.Write{}), "y\n2\n1.50\n-1\n-1\n100000000000000000000\n")
	}
}
