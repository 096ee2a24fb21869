package similar

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/memory"
)

// Index holds the rows that are searched. Rows of one block that have the same words are copies of one record.
// Add every row, call Finish, and in any case Release.
type Index struct {
	pool       *memory.Pool
	splitter   splitter
	vocabulary vocabulary
	rows       []row
	// records has one more than there are, for the end of the last one's tokens.
	records    []record
	signatures table
	// texts numbers the records as if there were no blocks, since a name that every block has is not common for that.
	texts table
	// columns is how many a row has, and filled has a bit for each in which some row has a word.
	columns int
	filled  uint32
	tokens  []token
	// sizes has the sum of each record's weights, in so few bits that most stay in cache.
	sizes []uint8
	// lists files each record under its block, each of its words, and each pair of its common words.
	lists postings
	// rarest is the weight of a word that one record has.
	rarest float32
	// own is 1 if the queries are its own records, which then do not count towards how common their words are.
	own uint32
}

type row struct {
	record   uint32 // or none, if it has no word
	nextCopy uint32
	spelling uint32
}

type record struct {
	firstToken        uint32
	block             uint32
	firstRow, lastRow uint32
}

// token is a word's number, whether it is an aside, and its column.
type token uint32

const mostNumbers = 1 << 26

func tokenOf(number uint32, w *word) token {
	t := token(number<<6) | token(w.column)
	if w.aside {
		t |= MostColumns
	}
	return t
}

func (t token) number() uint32 { return uint32(t) >> 6 }
func (t token) isAside() bool  { return t&MostColumns != 0 }
func (t token) column() uint8  { return uint8(t % MostColumns) }

// NewIndex returns one that has no rows.
func NewIndex(pool *memory.Pool) *Index { return &Index{pool: pool} }

func signatureOf(block uint32, words []word) uint64 {
	hash := mix(4, uint64(block))
	for i := range words {
		hash = mix(mix(hash, uint64(words[i].column)), words[i].hash)
	}
	return hash
}

// Add takes the next row's cells, in which null is empty. Only a search in the same block can find it.
func (x *Index) Add(block uint32, cells [][]byte) error {
	x.splitter.split(cells)
	words, at := x.splitter.words, uint32(len(x.rows))
	x.columns, x.filled = len(cells), x.filled|x.splitter.filled
	if err := push(x.pool, &x.rows, row{none, none, x.splitter.spelling}); err != nil || len(words) == 0 {
		return err
	}
	number, isNew, err := x.signatures.add(x.pool, signatureOf(block, words))
	if err != nil {
		return err
	} else if x.rows[at].record = number; !isNew {
		r := &x.records[number]
		x.rows[r.lastRow].nextCopy, r.lastRow = at, at
		return nil
	} else if len(x.vocabulary.entries)+len(words) > mostNumbers || len(x.tokens) > 4*mostNumbers {
		return diag.Errorf(diag.DataError, "there are more than %s to search among", diag.Count(mostNumbers, "word"))
	}
	_, isNew, err = x.texts.add(x.pool, signatureOf(0, words))
	if err != nil {
		return err
	}
	first := len(x.tokens)
	for i := range words {
		known, err := x.vocabulary.add(x.pool, &words[i])
		if err != nil {
			return err
		}
		if isNew && !slices.ContainsFunc(x.tokens[first:], func(t token) bool { return t.number() == known }) {
			x.vocabulary.entries[known].records++
		}
		if err := push(x.pool, &x.tokens, tokenOf(known, &words[i])); err != nil {
			return err
		}
	}
	return push(x.pool, &x.records, record{firstToken: uint32(first), block: block, firstRow: at, lastRow: at})
}

// Len returns the number of records.
func (x *Index) Len() int { return x.signatures.len }

func (x *Index) tokensOf(record uint32) []token {
	return x.tokens[x.records[record].firstToken:x.records[record+1].firstToken]
}

// A word is common if more records have it than are worth a look. A record is also filed under each pair of its least common such words.
const (
	mostRecordsOfRare = 64
	mostPaired        = 6
)

func blockKey(block uint32) uint64        { return mix(mix(5, uint64(block)), 1) }
func wordKey(block, number uint32) uint64 { return mix(blockKey(block), uint64(number)) }
func pairKey(block, a, b uint32) uint64   { return mix(wordKey(block, min(a, b)), uint64(max(a, b))) }

// evidenceToFind returns what singles out one of some records. A few are taken for a part of more, since they do not show how few other names there are.
func evidenceToFind(records int) float32 {
	const fewest = 2000
	return float32(math.Log(float64(max(records, fewest))))
}

// Finish makes the index ready to be searched: for rows of another table, or for its own.
func (x *Index) Finish(forOwnRows bool) error {
	if forOwnRows {
		x.own = 1
	}
	// A small table does not show that a word which two of its four records have is common.
	const spareRecords = 20
	n, entries := float64(x.texts.len), x.vocabulary.entries
	x.rarest = evidenceToFind(x.texts.len)
	for i := range entries {
		entries[i].weight = x.rarest * float32(math.Log((n+spareRecords)/float64(max(entries[i].records-x.own, 1)))/math.Log(n+spareRecords))
	}
	if err := cmp.Or(push(x.pool, &x.records, record{firstToken: uint32(len(x.tokens))}), x.vocabulary.finish(x.pool), memory.Extend(x.pool, &x.sizes, x.Len())); err != nil {
		return err
	}
	for number := range uint32(x.Len()) {
		size := float32(1)
		for _, t := range x.tokensOf(number) {
			size += entries[t.number()].weight
		}
		x.sizes[number] = uint8(min(size, math.MaxUint8))
	}
	var words []uint64
	return x.lists.build(x.pool, 2*len(x.tokens), func(file func(uint64, uint32)) {
		for number := range uint32(x.Len()) {
			block := x.records[number].block
			file(blockKey(block), number)
			words = words[:0]
			for _, t := range x.tokensOf(number) {
				words = append(words, uint64(entries[t.number()].records)<<32|uint64(t.number()))
			}
			slices.Sort(words)
			words = slices.Compact(words)
			firstCommon, _ := slices.BinarySearch(words, (mostRecordsOfRare+1)<<32)
			for i, w := range words {
				file(wordKey(block, uint32(w)), number)
				for other := firstCommon; other < i && i < firstCommon+mostPaired; other++ {
					file(pairKey(block, uint32(words[other]), uint32(w)), number)
				}
			}
		}
	})
}

// Release frees the index.
func (x *Index) Release() {
	x.vocabulary.release(x.pool)
	x.lists.release(x.pool)
	memory.Free(x.pool, x.rows)
	memory.Free(x.pool, x.records)
	memory.Free(x.pool, x.signatures.slots)
	memory.Free(x.pool, x.texts.slots)
	memory.Free(x.pool, x.tokens)
	memory.Free(x.pool, x.sizes)
	*x = Index{pool: x.pool}
}
