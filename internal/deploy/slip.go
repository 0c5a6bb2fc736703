package deploy

import (
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Slip is a part of a kustomization or a value file that the renderer passes over without a word.
type Slip struct {
	Kind     SlipKind
	Path     manifest.Path
	Position finding.Position
	// Sought is what an entry that matches nothing looks for, and Near what it may have meant, or "".
	Sought, Near string
}

// SlipKind says why a [Slip] has no effect.
type SlipKind uint8

const (
	// ReplacedKey is an entry whose key comes again later in its map.
	ReplacedKey SlipKind = iota + 1
	// LaterDocument is one that follows a kustomization in its file.
	LaterDocument
	// UnmatchedPatch and UnmatchedImage are entries of a kustomization that apply to no object.
	UnmatchedPatch
	UnmatchedImage
)

// ReplacedKeysIn returns none for text that does not parse, which its renderer reports.
func ReplacedKeysIn(source manifest.Source) (slips []Slip) {
	lost, _ := manifest.LostKeys(source)
	for _, key := range lost {
		slips = append(slips, Slip{Kind: ReplacedKey, Path: key.Path, Position: finding.Position{File: source.Name, Line: key.Line}})
	}
	return slips
}
