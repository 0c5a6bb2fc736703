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

// Work is counted in units of about one byte allocated, so that a limit falls alike on every machine.
const (
	totalBudget   = 256 << 20
	maxValueSize  = 8 << 20
	maxDepth      = 100
	itemCost      = 16
	nodeCost      = 32
	callCost      = 256
	generatorCost = 1 << 10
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
	// calls is how deep the running template's calls of templates are.
	calls int
	// timeLeft is for Go templates. deadline is set while one runs.
	timeLeft time.Duration
	deadline time.Time
}

func newBudget(ctx context.Context) *budget {
	return &budget{ctx: ctx, left: totalBudget, timeLeft: maxTemplateTime}
}

func (b *budget) spend(cost int) error {
	if b.left -= cost; b.left < 0 || !b.deadline.IsZero() && time.Now().After(b.deadline) {
		return errTooMuchWork
	}
	return context.Cause(b.ctx)
}

// run executes a Go template on the clock.
func (b *budget) run(execute func() error) error {
	b.calls, b.deadline = 0, time.Now().Add(b.timeLeft)
	defer func() { b.timeLeft, b.deadline = time.Until(b.deadline), time.Time{} }()
	return execute()
}

// spendOn pays for a value as if it were written out, so parts that it shares count each time.
func (b *budget) spendOn(value any) error {
	size := sizeOf(value)
	if size > maxValueSize {
		return errValueTooLarge
	}
	return b.spend(size)
}

// sizeOf stops counting once past maxValueSize. A value that holds itself is past it.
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
			size = addSize(addSize(size, entry.Key(), depth), entry.Value(), depth+1)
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

// unmarshalYAML decodes as Argo CD does. It measures first, while aliases still share their text.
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
