package orc

import (
	"fmt"
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format/calendar"
)

// A timestamp is stored as seconds since 2015 began in the writer's zone, and nanoseconds. Before 1970, the seconds are
// one too many if the fraction is a millisecond or more.

const nanosPerMilli = 1_000_000

// nanoFactors restores the zeros that the low three bits of stored nanoseconds count.
var nanoFactors = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func (c *cursor) decodeTimestamps(dst, stored []int64) error {
	if err := c.nanos.read(dst); err != nil {
		return err
	}
	const safeSeconds = math.MaxInt64/1_000_000_000 - 1
	zone, unit := &c.clock, c.Type.Unit
	for i, seconds := range stored {
		seconds += epoch - zone.atEpoch
		nanos := dst[i] >> 3 * nanoFactors[dst[i]&7]
		switch {
		case nanos <= -1e9 || nanos >= 1e9:
			return errOutOfRange
		case nanos < 0:
			seconds, nanos = seconds-1, nanos+1e9
		case seconds < 0 && nanos >= nanosPerMilli:
			seconds--
		}
		if zone.location != nil {
			if seconds < zone.start || seconds >= zone.end {
				zone.moveTo(seconds)
			}
			seconds += zone.offset
		}
		if unit == column.Nano && seconds > -safeSeconds && seconds < safeSeconds {
			dst[i] = seconds*1e9 + nanos
			continue
		}
		if c.chunks.julian {
			var err error
			if seconds, err = calendar.FromJulianSeconds(seconds); err != nil {
				return unsupported(err.Error())
			}
		}
		dateTime, fits := column.DateTime{Seconds: seconds, Nanos: int32(nanos), HasClock: true}, false
		if dst[i], fits = dateTime.Ticks(unit); !fits {
			return unsupported(fmt.Sprintf("%s does not fit in %s", dateTime.AppendText(nil), c.Type))
		}
	}
	return nil
}

// splitDateTime returns the two numbers that store a datetime in UTC.
func splitDateTime(m column.DateTime) (seconds, fraction int64) {
	seconds, fraction = m.Seconds, int64(m.Nanos)
	if seconds < 0 && fraction >= nanosPerMilli {
		// The last second of 1969 would be taken for the first of 1970, so its fraction counts backwards, as Arrow's does.
		// Java refuses that, but it has no way to read such a datetime, and would else be a second out.
		if seconds++; seconds == 0 {
			fraction -= 1e9
		}
	}
	var zeros int64
	if fraction != 0 && fraction%100 == 0 {
		for fraction, zeros = fraction/100, 1; fraction%10 == 0 && zeros < 7; zeros++ {
			fraction /= 10
		}
	}
	return seconds - epoch, fraction<<3 | zeros
}
