// Package manifest holds the values that every stage passes on (Object, Set,
// Finding) and reads and prints them as YAML. It imports no other package of
// this module.
package manifest
