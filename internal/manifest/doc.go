// Package manifest reads, edits and writes streams of Kubernetes objects without disturbing them.
//
// [Open] cuts a source into fragments that parse on their own: documents, and the items of a List.
// [Parse] decodes them in parallel into the values that kubectl would send. Edits to an [Object]
// change its value and are noted in a tree. [Object.Finish] splices the noted edits into the
// original bytes and confirms, by parsing again, that the text now holds the value.
package manifest
