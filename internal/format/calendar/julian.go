// Package calendar undoes the hybrid calendar of old Java, which has Julian days before 1582, and no history of zones before 1900.
package calendar

import (
	"fmt"
	"time"

	"github.com/tenon/tenon/internal/column"
)

// firstGregorianDay is 15 October 1582.
const firstGregorianDay = -141427

// FromJulianDay returns the Gregorian day that has the same year, month and day as one of the hybrid calendar.
func FromJulianDay(day int64) (int64, error) {
	if day >= firstGregorianDay {
		return day, nil
	}
	return fromJulian(day)
}

func fromJulian(day int64) (int64, error) {
	const fourYears, marchOfYear0 = 4*365 + 1, -719470
	cycles, rest := floorDivide(day-marchOfYear0, fourYears)
	years := min(rest/365, 3)
	// Counted from March, the months of both calendars are alike, and a leap day is the last.
	year, days := int(4*cycles+years), int(rest-365*years)
	same := time.Date(year, time.March, 1+days, 0, 0, 0, 0, time.UTC)
	if days == 365 && same.Month() != time.February {
		return 0, fmt.Errorf("it has 29 February %d of the Julian calendar, which the Gregorian one lacks", year+1)
	}
	return same.Unix() / column.SecondsPerDay, nil
}

func floorDivide(a, b int64) (quotient, rest int64) {
	rest = (a%b + b) % b
	return (a - rest) / b, rest
}

// FromJulianSeconds is FromJulianDay for what a wall clock showed.
func FromJulianSeconds(seconds int64) (int64, error) {
	day, rest := floorDivide(seconds, column.SecondsPerDay)
	day, err := FromJulianDay(day)
	return day*column.SecondsPerDay + rest, err
}
