// Package manifest reads, edits and writes streams of Kubernetes objects, and keeps every byte that no edit touches.
//
// Start at [Open] and [Object]. A source goes through four steps:
//
//  1. [Source.Text] decodes it, and [Open] cuts it into fragments that parse on their own: documents, and the
//     items of a List (split.go, list.go).
//  2. [Parse] decodes the fragments in parallel into the values that kubectl would send (skim.go, decode.go).
//  3. An edit changes an [Object]'s value, and is noted in a tree of edits (edit.go).
//  4. [Object.Finish] splices the noted edits into the original bytes, and parses the result again to confirm that it
//     holds the value (rewrite.go, splice.go, patch.go). [Join] puts the fragments back together.
//
// Positions need a second, slower parse (nodes.go), which only fragments with an edit or a finding get.
// The package has no global state.
package manifest
