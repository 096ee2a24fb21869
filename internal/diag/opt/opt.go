// Package opt lists the options that messages mention. Each is known by its flag, and a front end that has no flags
// gives it another name.
package opt

import "github.com/tenon/tenon/internal/diag"

// The options that are one flag.
const (
	Agg               diag.Option = "--agg"
	Algorithm         diag.Option = "--algorithm"
	AsOf              diag.Option = "--asof"
	BadRows           diag.Option = "--bad-rows"
	By                diag.Option = "--by"
	Column            diag.Option = "--column"
	Compression       diag.Option = "--compression"
	DateFormat        diag.Option = "--date-format"
	Debug             diag.Option = "--debug"
	DecimalComma      diag.Option = "--decimal-comma"
	Delimiter         diag.Option = "--delimiter"
	Direction         diag.Option = "--direction"
	Encoding          diag.Option = "--encoding"
	EscapeFormulas    diag.Option = "--escape-formulas"
	FirstColumn       diag.Option = "--first-column"
	From              diag.Option = "--from"
	Header            diag.Option = "--header"
	How               diag.Option = "--how"
	IgnoreAccents     diag.Option = "--ignore-accents"
	IgnoreCase        diag.Option = "--ignore-case"
	IgnoreComposition diag.Option = "--ignore-composition"
	IgnoreSpaces      diag.Option = "--ignore-spaces"
	Indicator         diag.Option = "--indicator"
	Keep              diag.Option = "--keep"
	KeepEmptyRows     diag.Option = "--keep-empty-rows"
	KeyType           diag.Option = "--key-type"
	LeftOn            diag.Option = "--left-on"
	MaxRows           diag.Option = "--max-rows"
	MemoryLimit       diag.Option = "--memory-limit"
	Metadata          diag.Option = "--metadata"
	MinMatch          diag.Option = "--min-match"
	MinPeriods        diag.Option = "--min-periods"
	Names             diag.Option = "--names"
	NoHeader          diag.Option = "--no-header"
	NoOverwrite       diag.Option = "--no-overwrite"
	Null              diag.Option = "--null"
	NullsEqual        diag.Option = "--nulls-equal"
	On                diag.Option = "--on"
	Order             diag.Option = "--order"
	OutDelimiter      diag.Option = "--out-delimiter"
	OutNoHeader       diag.Option = "--out-no-header"
	OutNull           diag.Option = "--out-null"
	Outer             diag.Option = "--outer"
	Output            diag.Option = "-o"
	Overwrite         diag.Option = "--overwrite"
	Param             diag.Option = "--param"
	PartitionBy       diag.Option = "--partition-by"
	Parts             diag.Option = "--parts"
	Position          diag.Option = "--position"
	Quote             diag.Option = "--quote"
	Range             diag.Option = "--range"
	RightOn           diag.Option = "--right-on"
	RowGroupRows      diag.Option = "--row-group-rows"
	Rows              diag.Option = "--rows"
	SafeNames         diag.Option = "--safe-names"
	Sheet             diag.Option = "--sheet"
	SkipLines         diag.Option = "--skip-lines"
	Sorted            diag.Option = "--sorted"
	Spark             diag.Option = "--spark"
	SparkBinary       diag.Option = "--spark-binary"
	SparkOption       diag.Option = "--spark-option"
	Split             diag.Option = "--split"
	Table             diag.Option = "--table"
	Threads           diag.Option = "--threads"
	To                diag.Option = "--to"
	Tolerance         diag.Option = "--tolerance"
	Ignore            diag.Option = "--ignore"
	Trim              diag.Option = "--trim"
	Types             diag.Option = "--types"
	Validate          diag.Option = "--validate"
	Values            diag.Option = "--values"
	Where             diag.Option = "--where"
)

// The options that take more words on a command line.
const (
	AnyIgnore          diag.Option = "an --ignore- flag"
	AnySpelling        diag.Option = "--decimal-comma, --decimal-comma=false or --date-format"
	Condition          diag.Option = "--on, --left-on with --right-on, or --where"
	DecimalMark        diag.Option = "--decimal-comma or --decimal-comma=false"
	Drop               diag.Option = "select --drop"
	Select             diag.Option = "select --columns"
	SideKeys           diag.Option = "--left-on with --right-on"
	SideSheets         diag.Option = "--left-sheet or --right-sheet"
	SkipHeader         diag.Option = "--no-header --skip-lines 1"
	ThenSelect         diag.Option = "then select --columns"
	TransposeSafeNames diag.Option = "--safe-names to transpose"
)

// The options that a join has for each of its inputs, left's first.
var (
	SideDateFormat   = [2]diag.Option{"--left-date-format", "--right-date-format"}
	SideDecimalComma = [2]diag.Option{"--left-decimal-comma", "--right-decimal-comma"}
)

// Declare advises giving a column a type.
func Declare(column, typ string) diag.Text { return Types.Pass(diag.Quote(column + ":" + typ)) }
