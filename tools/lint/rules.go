//go:build ruleguard

// Package lint holds the rules that .golangci.new.yml gives to ruleguard.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

// unrelatedAssignments finds an if header that does more than prepare its condition.
// A pattern matches only the kind of else that it spells out, so each has three forms.
func unrelatedAssignments(m dsl.Matcher) {
	m.Match(
		`if $*_ = $_, $_, $*_; $_ { $*_ }`,
		`if $*_ = $_, $_, $*_; $_ { $*_ } else { $*_ }`,
		`if $*_ = $_, $_, $*_; $_ { $*_ } else if $*_ { $*_ }`,
		`if $*_ := $_, $_, $*_; $_ { $*_ }`,
		`if $*_ := $_, $_, $*_; $_ { $*_ } else { $*_ }`,
		`if $*_ := $_, $_, $*_; $_ { $*_ } else if $*_ { $*_ }`,
	).Report(`an if header assigns several values; give each a line of its own`)

	m.Match(
		`if $a = $_; $cond { $*_ }`,
		`if $a = $_; $cond { $*_ } else { $*_ }`,
		`if $a = $_; $cond { $*_ } else if $*_ { $*_ }`,
	).Where(!m["cond"].Contains(`$a`)).
		Report(`the condition uses nothing that the header assigns; assign it on a line of its own`)

	m.Match(
		`if $a, $b = $_; $cond { $*_ }`,
		`if $a, $b = $_; $cond { $*_ } else { $*_ }`,
		`if $a, $b = $_; $cond { $*_ } else if $*_ { $*_ }`,
	).Where(!m["cond"].Contains(`$a`) && !m["cond"].Contains(`$b`)).
		Report(`the condition uses nothing that the header assigns; assign it on a line of its own`)

	m.Match(
		`if $a, $b, $c = $_; $cond { $*_ }`,
		`if $a, $b, $c = $_; $cond { $*_ } else { $*_ }`,
		`if $a, $b, $c = $_; $cond { $*_ } else if $*_ { $*_ }`,
	).Where(!m["cond"].Contains(`$a`) && !m["cond"].Contains(`$b`) && !m["cond"].Contains(`$c`)).
		Report(`the condition uses nothing that the header assigns; assign it on a line of its own`)
}
