// Package invariants switches on checks that are too costly for release builds. Build with the tag "invariants".
package invariants
