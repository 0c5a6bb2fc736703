package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Conditions is a table of what an operator asks of one object. Its method Run is a rule's.
type Conditions struct {
	// Below has the patterns at which the rows start. The default is spec.
	Below string
	// Outcome is that of the rows that state none.
	Outcome Outcome
	Rows    []Condition
}

// Condition is one row. Its texts list paths such as tls.secretName or servers[].port, with spaces between them.
// A field counts as set unless it is absent, null, false, "" or an empty list.
type Condition struct {
	// Kind lists the kinds that the row is for. The default is all the rule's.
	Kind string
	// At lists the places where the row holds. The default is the table's Below. The other paths start there.
	At string
	// If lists terms that must all be true: PATH is set, !PATH is not, PATH=a|b has one of these values, and PATH!=a|b has none.
	If string

	// Each of Needs must be set, and none of Forbids.
	Needs, Forbids string
	// AtMostOne and AnyOf count those that are set. OneOf is both, but with none set it only warns, since a later release may have more.
	AtMostOne, AnyOf, OneOf string
	// Unique lists paths, each of which may lead to no value twice.
	Unique string
	// Each text at Names must be one of those at Among.
	Names, Among string
	// Order is "a < b" or "a <= b", for numbers and quantities.
	Order string
	// Keeps lists values that an update cannot change, and Grows numbers and quantities that it cannot lower.
	Keeps, Grows string
	// Valid is given the text at the place, if it is not empty. It returns what is wrong with it, as a clause, or "".
	Valid func(text string) string
	// Check is for whatever the other fields cannot say.
	Check func(at manifest.Field, found *Violations)
	// Says is the cause, for a row that is broken wherever its If is true.
	Says string

	Outcome Outcome
	WayOut  string
}

// Select is [manifest.Field.Select] for a list of paths with spaces between them.
func Select(root manifest.Field, paths string) []manifest.Field {
	return root.Select(strings.Fields(paths)...)
}

// Each returns every path below every parent, for a row's At.
func Each(parents, paths string) string {
	var all []string
	for parent := range strings.FieldsSeq(parents) {
		for path := range strings.FieldsSeq(paths) {
			all = append(all, parent+"."+path)
		}
	}
	return strings.Join(all, " ")
}

// Outcome makes a finding of a cause.
type Outcome func(cause string) rule.Finding

// Refused is for what the webhook of every current release refuses. Inside Argo CD it is a warning, since the app may still sync.
func Refused(operator string) Outcome {
	return func(cause string) rule.Finding {
		refusal := rule.Error("%s, which %s refuses", cause, operator)
		return refusal.With(finding.FailsSync).Except("the webhook may be turned off, or the object be live already")
	}
}

// MayBeRefused is for what only recent releases refuse.
func MayBeRefused(operator string) Outcome {
	return func(cause string) rule.Finding {
		return rule.Warning("%s, which recent releases of %s refuse", cause, operator)
	}
}

// Fails is for what is admitted, and what no current release acts on. The consequence is a clause.
func Fails(consequence string) Outcome {
	return func(cause string) rule.Finding {
		return rule.Error("%s, so %s", cause, consequence).Except("the object is admitted, and the rest of the app may work")
	}
}

// Warns is for what depends on the operator's release or settings, or may be meant.
func Warns(consequence string) Outcome {
	return func(cause string) rule.Finding { return rule.Warning("%s, so %s", cause, consequence) }
}

// Run reports the rows that the object breaks. It skips a partial object, and one that the schema keeps from reaching the operator.
func (t Conditions) Run(pass *rule.Pass) {
	if pass.Object.IsRefused || pass.MayBePartial() {
		return
	}
	others := len(pass.Object.Records)
	for _, root := range Select(pass.Get(), cmp.Or(t.Below, "spec")) {
		for i := range t.Rows {
			row := &t.Rows[i]
			for _, at := range placesOf(pass, root, row.Kind, row.At) {
				if holds(at, row.If) && !isSaid(pass.Object, others, at) {
					t.judge(pass, row, at)
				}
			}
		}
	}
}

// isSaid reports whether one of the first records says that the server may refuse the place itself, as a CRD's own rule does.
func isSaid(o *manifest.Object, first int, at manifest.Field) bool {
	return slices.ContainsFunc(o.Records[:first], func(r finding.Record) bool {
		return r.Has(finding.FailsSync) && r.Field == at.Path.String()
	})
}

func placesOf(pass *rule.Pass, root manifest.Field, kinds, at string) []manifest.Field {
	switch {
	case kinds != "" && !slices.Contains(strings.Fields(kinds), pass.Object.Kind().Kind):
		return nil
	case at == "":
		return []manifest.Field{root}
	}
	return Select(root, at)
}

func (t Conditions) judge(pass *rule.Pass, row *Condition, at manifest.Field) {
	var found Violations
	if at.Map() != nil {
		row.checkKeys(at, &found)
		row.checkValues(at, &found)
		row.checkUpdate(pass, at, &found)
	}
	if row.Valid != nil && at.Text() != "" {
		if problem := row.Valid(at.Text()); problem != "" {
			found.Add(at, "%s", problem)
		}
	}
	if row.Check != nil {
		row.Check(at, &found)
	}
	if row.Says != "" {
		found.Add(at, "%s", row.Says)
	}
	outcome := t.Outcome
	if row.Outcome != nil {
		outcome = row.Outcome
	}
	for _, v := range found {
		row.report(pass, at, v.At, outcome(v.Message))
	}
	if keys := strings.Fields(row.OneOf); len(keys) > 0 && at.Map() != nil && len(setAmong(at, keys)) == 0 {
		row.report(pass, at, at, outcome(describe(at)+" has none of "+strings.Join(keys, ", ")).AsWarning())
	}
}

func (c *Condition) report(pass *rule.Pass, place, at manifest.Field, f rule.Finding) {
	if c.WayOut != "" {
		f = f.WayOut("%s", c.WayOut)
	}
	dependsOn := Texts(Select(place, c.Among))
	for term := range strings.FieldsSeq(c.If) {
		if path, _, compares := strings.Cut(term, "="); compares {
			dependsOn = append(dependsOn, Texts(place.Select(strings.TrimSuffix(path, "!")))...)
		}
	}
	Report(pass, at, f, dependsOn...)
}

func holds(at manifest.Field, terms string) bool {
	for term := range strings.FieldsSeq(terms) {
		path, values, compares := strings.Cut(term, "=")
		isNegated := strings.Contains(path, "!")
		isTrue := slices.ContainsFunc(at.Select(strings.Trim(path, "!")), func(f manifest.Field) bool {
			if compares {
				return slices.Contains(strings.Split(values, "|"), scalarOf(f))
			}
			return IsOn(f)
		})
		if isTrue == isNegated {
			return false
		}
	}
	return true
}

// IsOn reports whether a field is set in the sense of a [Condition].
func IsOn(f manifest.Field) bool { return !f.IsBlankText() && !f.IsBlankList() && f.Value != false }

// scalarOf returns "" for a map or a list.
func scalarOf(f manifest.Field) string {
	switch f.Value.(type) {
	case string, bool, int64, float64:
		return fmt.Sprint(f.Value)
	}
	return ""
}

func fieldAt(parent manifest.Field, path string) manifest.Field {
	return parent.Get(strings.Split(path, ".")...)
}

func setAmong(at manifest.Field, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !IsOn(fieldAt(at, path)) })
}

// where words a row's If for a message.
func (c *Condition) where() string {
	var clauses []string
	for term := range strings.FieldsSeq(c.If) {
		path, values, compares := strings.Cut(term, "=")
		verb := " is "
		if strings.Contains(path, "!") {
			verb = " is not "
		}
		if !compares {
			values = "set"
		}
		clauses = append(clauses, strings.Trim(path, "!")+verb+strings.ReplaceAll(values, "|", " or "))
	}
	if clauses == nil {
		return ""
	}
	return " while " + rule.InWords(clauses)
}

func (c *Condition) checkKeys(at manifest.Field, found *Violations) {
	for path := range strings.FieldsSeq(c.Needs) {
		if field := fieldAt(at, path); !IsOn(field) {
			found.Add(field, "%s has no %s%s", describe(at), path, c.where())
		}
	}
	for path := range strings.FieldsSeq(c.Forbids) {
		if fields := at.Select(path); len(fields) > 0 && IsOn(fields[0]) {
			found.Add(fields[0], "%s is set%s", strings.ReplaceAll(path, "[]", ""), c.where())
		}
	}
	if set := setAmong(at, strings.Fields(c.AtMostOne+c.OneOf)); len(set) > 1 {
		found.Add(fieldAt(at, set[1]), "%s are set together", rule.InWords(set))
	}
	if keys := strings.Fields(c.AnyOf); len(keys) > 0 && len(setAmong(at, keys)) == 0 {
		found.Add(at, "%s has none of %s%s", describe(at), strings.Join(keys, ", "), c.where())
	}
}

func (c *Condition) checkValues(at manifest.Field, found *Violations) {
	for path := range strings.FieldsSeq(c.Unique) {
		for _, repeat := range Duplicates(at.Select(path)) {
			found.Add(repeat, "the %s %#v is there twice", cmp.Or(repeat.Key(), "value"), repeat.Value)
		}
	}
	if c.Names != "" {
		known := Texts(at.Select(c.Among))
		for _, name := range Select(at, c.Names) {
			if list, _, _ := strings.Cut(c.Among, "[]"); name.Text() != "" && !slices.Contains(known, name.Text()) {
				found.Add(name, "%s has no entry %q%s", list, name.Text(), perhaps(name.Text(), known))
			}
		}
	}
	if words := strings.Fields(c.Order); len(words) == 3 {
		low, high := fieldAt(at, words[0]), fieldAt(at, words[2])
		if order, isKnown := Compare(low, high); isKnown && order > 0 {
			found.Add(low, "%s (%v) is above %s (%v)", words[0], low.Value, words[2], high.Value)
		} else if isKnown && order == 0 && words[1] == "<" {
			found.Add(low, "%s (%v) is not below %s", words[0], low.Value, words[2])
		}
	}
}

// perhaps returns a hint that can stand inside a sentence.
func perhaps(word string, known []string) string {
	if closest := suggest.Closest(word, known); closest != "" {
		return fmt.Sprintf(" (but has %q)", closest)
	}
	return ""
}

// LiveBefore returns the object as it was. It returns nil for one that had an error, and so may never have been live.
func LiveBefore(pass *rule.Pass) *manifest.Object {
	old := pass.Old().Object
	if old == nil || slices.ContainsFunc(old.Records, func(r finding.Record) bool { return r.Severity == finding.Error }) {
		return nil
	}
	return old
}

// WasReported reports whether a rule had anything to say of an object of the base revision.
func WasReported(old *manifest.Object, by *rule.Rule) bool {
	return slices.ContainsFunc(old.Records, func(r finding.Record) bool { return r.Rule == by.ID })
}

// checkUpdate compares only values that both objects state.
func (c *Condition) checkUpdate(pass *rule.Pass, at manifest.Field, found *Violations) {
	if c.Keeps == "" && c.Grows == "" {
		return
	}
	old := LiveBefore(pass)
	if old == nil {
		return
	}
	for path := range strings.FieldsSeq(c.Keeps) {
		now := fieldAt(at, path)
		was := scalarOf(old.At(now.Path))
		if was != "" && scalarOf(now) != "" && was != scalarOf(now) && !manifest.MayBePlaceholder(was) {
			found.Add(now, "%s changes from %s to %v", path, was, now.Value)
		}
	}
	for path := range strings.FieldsSeq(c.Grows) {
		now := fieldAt(at, path)
		if order, isKnown := Compare(now, old.At(now.Path)); isKnown && order < 0 {
			found.Add(now, "%s goes down from %v to %v", path, old.At(now.Path).Value, now.Value)
		}
	}
}

// Compare compares two numbers or quantities.
func Compare(a, b manifest.Field) (order int, isKnown bool) {
	first, isFirst := Amount(scalarOf(a))
	second, isSecond := Amount(scalarOf(b))
	return first.Cmp(second), isFirst && isSecond
}

// Amount parses a quantity. It takes none with an exponent, since a huge one takes very long to parse and to compare.
func Amount(text string) (amount resource.Quantity, isValid bool) {
	const longest = 32
	if len(text) > longest || strings.ContainsAny(strings.TrimRight(text, "Ei"), "eE") {
		return amount, false
	}
	amount, err := resource.ParseQuantity(text)
	return amount, err == nil
}
