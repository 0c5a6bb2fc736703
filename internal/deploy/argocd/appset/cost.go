package appset

import (
	"math"
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
)

// maxEstimate is the largest estimated result for which a function is called. It is above maxValueSize, since estimates are high.
const maxEstimate = 8 * maxValueSize

// metered wraps a template function so that it pays for its arguments, its work and its result.
// The wrapper fails by panicking, which text/template turns into an error.
func metered(name string, function any, budget *budget) any {
	if slices.Contains(lookups, name) {
		return function
	}
	// sprig's mustX costs the same as X.
	if plain, isMust := strings.CutPrefix(name, "must"); isMust {
		name = strings.ToLower(plain[:1]) + plain[1:]
	}
	original := reflect.ValueOf(function)
	call := original.Call
	if original.Type().IsVariadic() {
		call = original.CallSlice
	}
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		if err := budget.spendOnCall(name, args); err != nil {
			panic(err)
		}
		if name == "merge" || name == "mergeOverwrite" {
			// Merging a map into a part of itself would recurse until the process dies.
			deepCopy := functions()["deepCopy"].(func(any) any)
			args[1] = reflect.ValueOf(deepCopy(args[1].Interface()))
		}
		results := call(args)
		if err := budget.spendOn(results[0].Interface()); err != nil {
			panic(err)
		}
		return results
	}).Interface()
}

// spendOnCall pays in advance for a call of a template function, which cannot be stopped once it runs.
func (b *budget) spendOnCall(name string, args []reflect.Value) error {
	for _, arg := range args {
		if err := b.spendOn(arg.Interface()); err != nil {
			return err
		}
	}
	if resultSize(name, args) > maxEstimate {
		return errValueTooLarge
	}
	err := b.spend(int(min(extraWork(name, args), totalBudget+1)))
	if err == nil && (name == "fromYaml" || name == "fromYamlArray") {
		err = b.unmarshalYAML(args[0].String(), new(any))
	}
	return err
}

// lookups are free, since they only pick among their arguments, which are often all the parameters.
var lookups = []string{"hasKey", "get", "dig", "default", "empty", "coalesce", "ternary", "kindIs", "kindOf"}

// resultSize estimates the result of the functions that can return far more than they are given. Floats cannot overflow.
func resultSize(name string, args []reflect.Value) float64 {
	number := func(i int) float64 { return math.Abs(float64(args[i].Int())) }
	length := func(i int) float64 { return float64(args[i].Len()) }
	switch name {
	case "repeat":
		return number(0) * length(1)
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes", "until":
		return number(0) * 4 * itemCost
	case "untilStep":
		return sequenceSize(args[0].Int(), args[1].Int(), args[2].Int())
	case "seq":
		switch bounds := args[0]; bounds.Len() {
		case 1:
			return sequenceSize(1, bounds.Index(0).Int(), 1)
		case 2:
			return sequenceSize(bounds.Index(0).Int(), bounds.Index(1).Int(), 1)
		case 3:
			return sequenceSize(bounds.Index(0).Int(), bounds.Index(2).Int(), bounds.Index(1).Int())
		}
	case "indent", "nindent":
		return number(0) * float64(1+strings.Count(args[1].String(), "\n"))
	case "replace":
		return float64(strings.Count(args[2].String(), args[0].String())) * length(1)
	case "regexReplaceAll", "regexReplaceAllLiteral", "wrapWith":
		return (length(1) + 1) * (length(2) + 1)
	case "split", "splitList":
		return float64(strings.Count(args[1].String(), args[0].String())) * 4 * itemCost
	case "splitn":
		return float64(strings.Count(args[2].String(), args[0].String())) * 4 * itemCost
	case "join":
		return length(0) * float64(sizeOf(args[1].Interface())) / itemCost
	case "printf":
		return formattedSize(args[0].String(), sizeOf(args[1].Interface()))
	}
	return 0
}

func sequenceSize(start, stop, step int64) float64 {
	from, to, by := float64(start), float64(stop), math.Abs(float64(step))
	// Near the end of the integers, sprig's counter overflows and never stops.
	if max(math.Abs(from), math.Abs(to), by) > 1<<53 {
		return math.Inf(1)
	}
	return math.Abs(to-from) / max(by, 1) * 4 * itemCost
}

var (
	formatFlags  = regexp.MustCompile(`%[^a-zA-Z%]*`)
	formatNumber = regexp.MustCompile(`\d+|\*`)
)

// formattedSize estimates printf's result. Each verb may print all arguments, and its width may pad each item of a list.
func formattedSize(format string, argsSize int) (size float64) {
	for _, flags := range formatFlags.FindAllString(format, -1) {
		width := 0.0
		for _, digits := range formatNumber.FindAllString(flags, -1) {
			n, err := strconv.ParseFloat(digits, 64)
			if err != nil {
				n = 1e6 // The most that fmt takes for a *.
			}
			width += n
		}
		size += float64(argsSize) * (1 + width/itemCost)
	}
	return size
}

// extraWork prices the functions whose time is out of proportion to their arguments.
func extraWork(name string, args []reflect.Value) float64 {
	switch name {
	case "genPrivateKey":
		return totalBudget / 4
	case "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey", "buildCustomCert":
		return totalBudget / 32
	case "bcrypt", "htpasswd", "derivePassword":
		return totalBudget / 128
	case "uniq", "without", "mulf", "divf":
		size := 0.0
		for _, arg := range args {
			size += float64(sizeOf(arg.Interface()))
		}
		return size * size / (itemCost * itemCost)
	case "regexMatch", "regexFind", "regexFindAll", "regexReplaceAll", "regexReplaceAllLiteral", "regexSplit":
		expression, err := syntax.Parse(args[0].String(), syntax.Perl)
		if err != nil {
			return 0
		}
		length := float64(args[1].Len())
		work := expressionSize(expression) * (length + 4*itemCost)
		if name != "regexMatch" && name != "regexFind" {
			// The search for each match may run to the end of the text.
			work *= 1 + length/1024
		}
		return work
	}
	return 0
}

// expressionSize is about the number of instructions that a regular expression compiles to.
func expressionSize(expression *syntax.Regexp) float64 {
	size := float64(1 + len(expression.Rune))
	for _, part := range expression.Sub {
		size += expressionSize(part)
	}
	return size * float64(max(1, expression.Min, expression.Max))
}
