// Package validate predicts, without a cluster, whether the API server will accept each object.
//
// A built-in kind is decoded strictly into its Go type, and then held to the value rules of its
// API group, which have one file each. A custom resource goes through the API server's own code.
package validate
