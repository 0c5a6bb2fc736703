//go:build !unix

package cache

import (
	"context"
	"os"
)

// There are no locks here. Two runs may both make an entry, and the first rename wins.
// Windows renames no folder in which a file is open, so an open seal keeps its entry from being trimmed.

func lockShared(context.Context, *os.File) error { return nil }

func lockExclusive(context.Context, *os.File) error { return nil }

func claim(string) (release func(), isFree bool) { return func() {}, true }
