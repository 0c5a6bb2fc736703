package reads

import (
	"maps"
	"slices"
	"sync"
)

// Log is what was read for one app, or for one lookup table that apps share. It is safe for concurrent use.
type Log struct {
	lock  sync.Mutex
	areas map[Area]struct{}
	// tables are the logs of the tables that were used.
	tables map[*Log]struct{}
}

func add[K comparable](l *Log, set *map[K]struct{}, item K) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if *set == nil {
		*set = map[K]struct{}{}
	}
	(*set)[item] = struct{}{}
}

// widestTable is the most reads of a table that are listed for each app that uses it. A wider one counts as reading everything.
const widestTable = 256

// Areas returns all that was read, directly or through a table, in order. Call it once nothing is read any more.
func (l *Log) Areas() []Area {
	all, isSeen := map[Area]struct{}{}, map[*Log]bool{l: true}
	for open := []*Log{l}; len(open) > 0; open = open[1:] {
		maps.Copy(all, open[0].areas)
		for table := range open[0].tables {
			if len(table.areas)+len(table.tables) > widestTable {
				return []Area{Everything, Everything.InBase()}
			}
			if !isSeen[table] {
				isSeen[table] = true
				open = append(open, table)
			}
		}
	}
	return slices.Sorted(maps.Keys(all))
}

// Cursor says which log the reads of one goroutine go to. A nil *Cursor notes nothing.
type Cursor struct{ log *Log }

// Cursor returns nil for a nil log.
func (l *Log) Cursor() *Cursor {
	if l == nil {
		return nil
	}
	return &Cursor{l}
}

// Note adds an area.
func (c *Cursor) Note(area Area) {
	if c != nil {
		add(c.log, &c.log.areas, area)
	}
}

// Use adds all that was read for a table. One that was built without a log may have read anything.
func (c *Cursor) Use(table *Log) {
	switch {
	case c == nil:
	case table == nil:
		c.Note(Everything)
		c.Note(Everything.InBase())
	default:
		add(c.log, &c.log.tables, table)
	}
}

// Build returns a log of what build reads through this cursor. It counts as used, even if build panics.
func (c *Cursor) Build(build func()) (table *Log) {
	if c != nil {
		outer := c.log
		table = &Log{}
		c.Use(table)
		c.log = table
		defer func() { c.log = outer }()
	}
	build()
	return table
}
