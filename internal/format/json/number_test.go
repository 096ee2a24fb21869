package json

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestNumbersAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const trials = 200_000
	shortest, recognised := 0, 0
	for range trials {
		near := random.Float64() * math.Pow10(random.IntN(20)-3)
		if random.IntN(10) == 0 {
			near = math.Float64frombits(math.Float64bits(math.Ldexp(1, random.IntN(60)-5)) + random.Uint64N(5) - 2)
		}
		number := []byte(strconv.FormatFloat(near, 'f', -1, 64))
		switch random.IntN(3) {
		case 0:
			number[len(number)-1] = '0' + byte(random.IntN(10))
		case 1:
			number = append(number, '0'+byte(random.IntN(10)))
		}
		want, _ := strconv.ParseFloat(string(number), 64)
		got, end := readFloat(append(append([]byte{'-'}, number...), make([]byte, padding)...), 0)
		if got != -want || end != 1+len(number) {
			t.Fatalf("-%s reads as %v", number, got)
		}
		whole, fraction, _ := strings.Cut(string(number), ".")
		if fraction == "" || len(whole+fraction) > maxDigits {
			continue
		}
		digits, _ := strconv.ParseUint(whole+fraction, 10, 64)
		truth, claim := strconv.FormatFloat(want, 'f', -1, 64) == string(number), isShortest(digits, len(fraction))
		if claim && !truth {
			t.Fatalf("%s is taken for the shortest printing of %v", number, want)
		}
		if truth {
			shortest++
		}
		if claim {
			recognised++
		}
	}
	if shortest < trials/10 || recognised < shortest*9/10 {
		t.Fatalf("of %d shortest printings, %d were recognised", shortest, recognised)
	}
}
