package report

import (
	"fmt"
	"slices"
	"strings"
)

// sections names every one that it can, and spends the rest of the room on diffs.
func (c *comment) sections(all []*section, room int) {
	const closing, forCounts = "</details>\n\n", 40
	var openings []string
	room -= c.Len() + 2*forCounts
	for _, s := range all {
		opening := "<details><summary>" + listOf(namesOf(s.apps), 3, htmlCode) + ": " + s.heading() + "</summary>\n\n"
		cost := len(opening) + len(closing) + forCounts
		if cost > room {
			break
		}
		openings, room = append(openings, opening), room-cost
	}
	// The short ones take what they need, and the long ones share what is left.
	bodies, order := make([]string, len(openings)), make([]int, len(openings))
	for i := range openings {
		bodies[i], order[i] = all[i].markdown(room), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(bodies[a]) - len(bodies[b]) })
	for done, i := range order {
		share := room / (len(order) - done)
		if len(bodies[i]) > share {
			bodies[i] = all[i].markdown(share)
		}
		room -= min(len(bodies[i]), share)
	}
	for i, opening := range openings {
		c.WriteString(opening + bodies[i] + closing)
	}
	if left := len(all) - len(openings); left > 0 {
		fmt.Fprintf(c, "%s did not fit.\n\n", Count(left, "more section"))
	}
}

// markdown exceeds room only by the count of what did not fit. It shortens every diff before it leaves out one.
func (s *section) markdown(room int) string {
	names := ""
	for most := len(s.apps); most > 3 && names == ""; most /= 2 {
		if list := "In " + listOf(namesOf(s.apps), most, code) + ".\n\n"; len(list) <= min(room/2, MaxComment/16) {
			names = list
		}
	}
	var text string
	for most := 320; most >= 10; most /= 2 {
		var left int
		if text, left = blocksWithin(s.blocks, most, room-len(names)); left == 0 {
			break
		}
		text += Count(left, "diff") + " did not fit.\n\n"
	}
	return names + text
}

func blocksWithin(blocks []*block, mostLines, room int) (markdown string, left int) {
	var text strings.Builder
	for i, b := range blocks {
		part := code(b.title(mostNamed)) + "\n\n"
		if diff := strings.Join(b.shortDiff(mostLines), "\n"); diff != "" {
			part += fence(diff) + "``diff\n" + diff + "\n" + fence(diff) + "``\n\n"
		}
		if text.Len()+len(part) > room {
			return text.String(), len(blocks) - i
		}
		text.WriteString(part)
	}
	return text.String(), 0
}
