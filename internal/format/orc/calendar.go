package orc

import (
	"fmt"
	"time"

	"github.com/tenon/tenon/internal/column"
)

// The calendars that a footer can name. The first counts days as the Julian one does, up to firstGregorianDay.
const (
	julianGregorian    = 1
	prolepticGregorian = 2
)

// firstGregorianDay is 15 October 1582.
const firstGregorianDay = -141427

// fromJulian returns the Gregorian day that has the same year, month and day as one before firstGregorianDay.
func fromJulian(day int64) (int64, error) {
	const fourYears, marchOfYear0 = 4*365 + 1, -719470
	cycles, rest := floorDivide(day-marchOfYear0, fourYears)
	years := min(rest/365, 3)
	// Counted from March, the months of both calendars are alike, and a leap day is the last.
	year, days := int(4*cycles+years), int(rest-365*years)
	same := time.Date(year, time.March, 1+days, 0, 0, 0, 0, time.UTC)
	if days == 365 && same.Month() != time.February {
		return 0, unsupported(fmt.Sprintf("it has 29 February %d of the Julian calendar, which the Gregorian one lacks", year+1))
	}
	return same.Unix() / column.SecondsPerDay, nil
}

func floorDivide(a, b int64) (quotient, rest int64) {
	rest = (a%b + b) % b
	return (a - rest) / b, rest
}

func daysFromJulian(days []int64) (err error) {
	for i := 0; i < len(days) && err == nil; i++ {
		if days[i] < firstGregorianDay {
			days[i], err = fromJulian(days[i])
		}
	}
	return err
}

func secondsFromJulian(seconds int64) (int64, error) {
	day, rest := floorDivide(seconds, column.SecondsPerDay)
	day, err := fromJulian(day)
	return day*column.SecondsPerDay + rest, err
}
