package appset

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

// Work is counted in units of about one byte allocated, so that the limits are the same on every machine.
const (
	totalBudget = 256 << 20
	// maxValueSize and maxDepth bound any one value. maxDepth also bounds the nesting and the calls of templates.
	maxValueSize = 8 << 20
	maxDepth     = 100

	itemCost      = 16      // Each scalar, list or map in a value.
	nodeCost      = 32      // Running one node of a template.
	callCost      = 256     // Calling a template, or one turn of a loop.
	generatorCost = 1 << 10 // Running a generator.
)

// maxTemplateTime is a backstop for work that is priced too low, such as comparing huge strings in a loop.
const maxTemplateTime = 30 * time.Second

// ErrLimit marks an ApplicationSet that is too costly to expand, though Argo CD might try.
var ErrLimit = errors.New("over preadmit's limit")

var (
	errTooMuchWork   = fmt.Errorf("the ApplicationSet takes too much time or memory to expand: %w", ErrLimit)
	errValueTooLarge = fmt.Errorf("a value is larger than %d MiB, or nested more than %d deep: %w", maxValueSize>>20, maxDepth, ErrLimit)
)

// budget is the work that one expansion may still do.
type budget struct {
	ctx  context.Context
	left int
	// calls is the current depth of {{template}} calls.
	calls int
	// timeLeft is for Go templates. deadline is set while one runs.
	timeLeft time.Duration
	deadline time.Time
}

func newBudget(ctx context.Context) *budget {
	return &budget{ctx: ctx, left: totalBudget, timeLeft: maxTemplateTime}
}

func (b *budget) spend(cost int) error {
	b.left -= cost
	isOverdue := !b.deadline.IsZero() && time.Now().After(b.deadline)
	if b.left < 0 || isOverdue {
		return errTooMuchWork
	}
	return context.Cause(b.ctx)
}

// run executes a Go template, and deducts the time that it takes.
func (b *budget) run(execute func() error) error {
	b.calls = 0
	b.deadline = time.Now().Add(b.timeLeft)
	err := execute()
	b.timeLeft = time.Until(b.deadline)
	b.deadline = time.Time{}
	return err
}

// spendOn pays for a value as if it were written out, so parts that it shares count each time.
func (b *budget) spendOn(value any) error {
	size := sizeOf(value)
	if size > maxValueSize {
		return errValueTooLarge
	}
	return b.spend(size)
}

// sizeOf stops counting above maxValueSize. A value that contains itself counts as larger than that.
func sizeOf(value any) int { return addSize(0, reflect.ValueOf(value), 0) }

func addSize(size int, value reflect.Value, depth int) int {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if depth > maxDepth {
		return maxValueSize + 1
	}
	size += itemCost
	switch value.Kind() {
	case reflect.String:
		size += value.Len()
	case reflect.Slice:
		for i := 0; i < value.Len() && size <= maxValueSize; i++ {
			size = addSize(size, value.Index(i), depth+1)
		}
	case reflect.Map:
		for entry := value.MapRange(); size <= maxValueSize && entry.Next(); {
			size = addSize(size, entry.Key(), depth)
			size = addSize(size, entry.Value(), depth+1)
		}
	case reflect.Pointer:
		size = addSize(size, value.Elem(), depth+1)
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.Kind() == reflect.String {
				size += field.Len()
			}
		}
	}
	return size
}

// unmarshalYAML decodes as Argo CD does. To refuse an alias bomb, it first measures a decoding in which aliases share their text.
func (b *budget) unmarshalYAML(text string, into any) error {
	if err := b.spendOn(text); err != nil {
		return err
	}
	var shared any
	if err := yamlv2.NewDecoder(strings.NewReader(text)).Decode(&shared); err == nil {
		if err := b.spendOn(shared); err != nil {
			return err
		}
	}
	return yaml.Unmarshal([]byte(text), into)
}
