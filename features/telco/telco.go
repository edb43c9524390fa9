// Package telco holds the example that `weir up` runs when there is no project.
package telco

import "embed"

// Files is the project, with its scenarios.
//
//go:embed weir.yaml schemas triggers features
var Files embed.FS
