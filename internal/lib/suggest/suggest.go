// Package suggest finds the word that a user probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate nearest to word, or "" if none is near. Case is ignored.
func Closest(word string, candidates []string) string {
	const farthest = 3
	// A longer word may have more typos, but something of the word must be right.
	allowed := min(max(len(word)/3, 2), farthest, len(word)-1)
	best, bestDistance := "", allowed+1
	for _, candidate := range candidates {
		if len(word) > len(candidate)+farthest {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < bestDistance || (distance == bestDistance && best != "" && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` to end a message with, or "" if no candidate is near.
func Hint(word string, candidates []string) string {
	if closest := Closest(word, candidates); closest != "" {
		return fmt.Sprintf("; did you mean %q?", closest)
	}
	return ""
}
