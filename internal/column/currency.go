package column

import (
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// This file keeps amounts in different currencies apart.

// Currencies has the two least of a column's currencies, so that it does not depend on the order of the cells.
type Currencies [2]string

func (c *Currencies) add(name string) {
	switch {
	case name == "" || name == c[0]:
	case c[0] == "" || name < c[0]:
		c[0], c[1] = name, c[0]
	case c[1] == "" || name < c[1]:
		c[1] = name
	}
}

func (c Currencies) or(other Currencies) Currencies {
	c.add(other[0])
	c.add(other[1])
	return c
}

// CurrencyAdvice ends a message about two currencies.
var CurrencyAdvice = diag.Textf("to take the figures as they are, remove the currencies with replace(); if the cells are no amounts, %v", opt.Types.Pass("NAME:text"))

// isPriced reports whether the column is known, with no survey, to have a currency.
func (s *Spelling) isPriced() bool { return s.Glimpse&money != 0 || s.priced.Load() }

// TwoCurrencies returns, if the amounts of two columns are not in one currency, a phrase that names theirs. It costs nothing until one
// of them has shown a currency; then both are surveyed, so the answer does not depend on which cells this process has read.
func TwoCurrencies(a, b *Spelling) (phrase string, err error) {
	if a == nil || b == nil || a == b || !a.isPriced() && !b.isPriced() {
		return "", nil
	}
	var all Currencies
	for _, s := range []*Spelling{a, b} {
		if s.edited && !s.isPriced() { // the edit may have taken it off
			return "", nil
		}
		r, err := s.Settle()
		if err != nil {
			return "", err
		}
		all.add(r.Currencies[0])
	}
	return all.phrase(), nil
}

func (c Currencies) phrase() string {
	if c[1] == "" {
		return ""
	}
	return "two currencies, " + c[0] + " and " + c[1]
}

// checkCurrency is for a cell that has one. It says what is wrong if the column has another.
func (s *Spelling) checkCurrency() (problem diag.Text) {
	switch r, err := s.Settle(); {
	case err != nil:
		return unsurveyed(err)
	case r.Currencies[1] != "":
		return diag.Textf("is in a column that has %s; %s", r.Currencies.phrase(), CurrencyAdvice)
	case r.Partial:
		return "has a currency, and its column cannot be read again to look for others; " + CurrencyAdvice
	}
	if !s.priced.Load() {
		s.priced.Store(true)
	}
	return ""
}
