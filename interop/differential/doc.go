// Package differential has tests that draw tables and questions from a seed, and compare Tenon's answers with DuckDB's.
package differential
