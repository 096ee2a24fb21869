package tenon

// Format is a file format.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	TSV       Format = "tsv"
	Parquet   Format = "parquet"
	Arrow     Format = "arrow"
	JSONLines Format = "jsonl"
	JSON      Format = "json"
	Avro      Format = "avro"
	ORC       Format = "orc"
	XLSX      Format = "xlsx"
)

// Compression is a way to compress a file.
type Compression string

// The compressions.
const (
	Uncompressed Compression = "none"
	Snappy       Compression = "snappy"
	Zstd         Compression = "zstd"
	Gzip         Compression = "gzip"
	LZ4          Compression = "lz4"
	Brotli       Compression = "brotli"
	Deflate      Compression = "deflate"
)
