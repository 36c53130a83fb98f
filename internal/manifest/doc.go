// Package manifest holds the values that every stage passes on (Object and Set),
// and reads and prints them as YAML.
package manifest
