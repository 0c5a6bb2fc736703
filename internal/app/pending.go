// Package app is replaced by input.
package app

import "github.com/preadmit/preadmit/internal/input"

// App is replaced by input.Source.
type App = input.Source
