package similar

import "math/bits"

const (
	// editCost is how many letters' share of a word an edit takes.
	editCost          = 1.25
	initialLikeness   = 0.5
	shortFormLikeness = 0.75
)

// likeness says, from 0 to 1, how far one word stands for another that it is not: as a slip, another ending, or a short form.
func likeness(a, b *word) float32 {
	if a.kind != letters || b.kind != letters {
		return 0
	}
	if len(a.text) > len(b.text) {
		a, b = b, a
	}
	short, long := len(a.text), len(b.text)
	var like float32
	if most := allowedEdits(long); short > 2 && long-short <= most && bits.OnesCount64(a.letters^b.letters) <= 2*most {
		if edits := distance(a.text, b.text, most); edits <= most && (edits == 1 || a.text[0] == b.text[0]) {
			like = 1 - editCost*float32(edits)/float32(long)
		}
	}
	if a.text[0] != b.text[0] {
		return like
	}
	shared := 1
	for shared < short && a.text[shared] == b.text[shared] {
		shared++
	}
	switch {
	case short == 1:
		return initialLikeness
	case shared == short || shared >= 4 && 2*shared > long:
		return max(like, (1+float32(shared)/float32(long))/2)
	case short <= 5 && long > short+1 && a.letters&^b.letters == 0 && isContraction(a.text, b.text):
		return max(like, shortFormLikeness)
	}
	return like
}

func allowedEdits(length int) int {
	switch {
	case length < 3:
		return 0
	case length < 6:
		return 1
	case length < 10:
		return 2
	}
	return 3
}

// isContraction reports whether a word is another less some letters, with no vowel but the first letter, as ltd is.
func isContraction(short, long []rune) bool {
	const vowels = 1<<('a'&63) | 1<<('e'&63) | 1<<('i'&63) | 1<<('o'&63) | 1<<('u'&63)
	if lettersOf(short[1:])&vowels != 0 && short[len(short)-1] != long[len(long)-1] {
		return false
	}
	for _, r := range long {
		if len(short) > 0 && short[0] == r {
			short = short[1:]
		}
	}
	return len(short) == 0
}

// distance counts the letters to add, drop, change or swap with a neighbour. Any result above most means only that.
func distance(a, b []rune, most int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a) + len(b)
	} else if most == 0 || max(len(a)-len(b), len(b)-len(a)) > most {
		return most + 1
	}
	least := distance(a[1:], b[1:], most-1)
	if least > 0 && len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		least = min(least, distance(a[2:], b[2:], most-1))
	}
	if least > 0 {
		least = min(least, distance(a[1:], b, most-1), distance(a, b[1:], most-1))
	}
	return least + 1
}
