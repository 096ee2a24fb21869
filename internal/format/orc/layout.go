package orc

import "github.com/tenon/tenon/internal/format/codec"

const magic = "ORC"

// javaWriter is the number of Apache's Java library, and so of a file that is too old to give one.
const javaWriter = 0

// The numbers of the fields of ORC's messages. Each name begins with its message.
const (
	postscriptFooterLength   = 1
	postscriptCompression    = 2
	postscriptChunkSize      = 3
	postscriptVersion        = 4
	postscriptMetadataLength = 5
	postscriptWriterVersion  = 6
	postscriptMagic          = 8000

	footerHeaderLength  = 1
	footerContentLength = 2
	footerStripe        = 3
	footerType          = 4
	footerUserMetadata  = 5
	footerRows          = 6
	footerStatistics    = 7
	footerIndexStride   = 8
	footerWriter        = 9
	footerEncryption    = 10
	footerCalendar      = 11
	footerSoftware      = 12

	stripeOffset       = 1
	stripeIndexLength  = 2
	stripeDataLength   = 3
	stripeFooterLength = 4
	stripeRows         = 5

	typeKindField = 1
	typeChildren  = 2
	typeNames     = 3
	typePrecision = 5
	typeScale     = 6
	typeAttribute = 7

	stripeFooterStream   = 1
	stripeFooterEncoding = 2
	stripeFooterZone     = 3

	streamKindField = 1
	streamColumn    = 2
	streamLength    = 3

	encodingKind           = 1
	encodingDictionarySize = 2

	statisticsValues     = 1
	statisticsIntegers   = 2
	statisticsFloats     = 3
	statisticsStrings    = 4
	statisticsBools      = 5
	statisticsDecimals   = 6
	statisticsDates      = 7
	statisticsBinary     = 8
	statisticsTimestamps = 9
	statisticsHasNull    = 10

	// These are within the statistics of a type.
	rangeLow     = 1
	rangeHigh    = 2
	rangeSum     = 3
	rangeLowUTC  = 3
	rangeHighUTC = 4
	rangeBelow   = 4 // of text that is too long to give
	rangeAbove   = 5

	// onlyField is the list in a message that holds nothing else, and the positions in an entry of an index.
	onlyField = 1
)

type typeKind uint64

const (
	kindBool typeKind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
)

// The kinds of stream. Others, such as Bloom filters, are passed over.
const (
	presentStream    = 0
	dataStream       = 1
	lengthStream     = 2
	dictionaryStream = 3
	secondaryStream  = 5
	indexStream      = 6
)

// A column's encoding is the sum of these.
const (
	usesDictionary = 1
	usesVersion2   = 2
)

// compressions are in the order of their numbers in the postscript.
var compressions = []codec.Codec{codec.None, codec.Deflate, codec.Snappy, lzo, codec.LZ4, codec.Zstd}

const lzo codec.Codec = "lzo"

const (
	// chunkHeaderSize is that of a chunk's length, doubled, plus one if it is not compressed.
	chunkHeaderSize = 3
	maxChunkSize    = 1 << 23
	// epoch is the start of 2015 in UTC. Timestamps count from there.
	epoch = 1420070400
	// maxRun is the most values in a run of integers.
	maxRun = 512
)

// stripeInfo is where a stripe lies. It has its indexes, then its data, then its footer.
type stripeInfo struct{ offset, indexLength, dataLength, footerLength, rows uint64 }

// The calendars that a footer can name. The first is the hybrid one.
const (
	julianGregorian    = 1
	prolepticGregorian = 2
)
