package manifest

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/finding"
)

// Saved is what is known of a judged object, apart from its text.
type Saved struct {
	Kind                           schema.GroupVersionKind
	Namespace, Name, Destination   string
	Annotations                    map[string]any
	IsNamed, IsEncrypted, IsSecret bool
	RepeatsKeys                    bool

	Records                         []finding.Record
	RecordPaths                     []Path
	Checked, LacksSchema, IsRefused bool
}

// Save is for an object whose editing has ended.
func (o *Object) Save() Saved {
	s := o.summary
	return Saved{
		Kind: o.kind, Namespace: s.namespace, Name: s.name, Destination: o.Destination, Annotations: s.annotations,
		IsNamed: s.isNamed, IsEncrypted: s.isEncrypted, IsSecret: s.isSecret, RepeatsKeys: o.fragment.repeatsKeys,
		Records: o.Records, RecordPaths: o.recordPaths, Checked: o.Checked, LacksSchema: o.LacksSchema, IsRefused: o.IsRefused,
	}
}

// TakeVerdict gives the object the records and flags that were saved of the same object.
func (o *Object) TakeVerdict(saved Saved) {
	o.Records, o.recordPaths = saved.Records, saved.RecordPaths
	o.Checked, o.LacksSchema, o.IsRefused = saved.Checked, saved.LacksSchema, saved.IsRefused
}

// CanRestore reports whether each document of a parsed stream is one object with no edit.
func (s *Stream) CanRestore() bool {
	return !s.HasList() && !slices.ContainsFunc(s.documents, func(d *document) bool {
		return len(d.whole.objects) != 1 || d.whole.objects[0].Changed()
	})
}

// Restore takes the place of [Parse] for the text of a stream that could be restored. It takes an entry for each object
// and returns the rest. An object is then parsed only if its value is asked for.
func (s *Stream) Restore(saved []Saved) (rest []Saved) {
	for i, d := range s.documents {
		one := saved[i]
		o := &Object{fragment: d.whole, kind: one.Kind, Destination: one.Destination, finished: true}
		o.summary = summary{one.Namespace, one.Name, one.Annotations, one.IsNamed, one.IsEncrypted, one.IsSecret}
		o.TakeVerdict(one)
		d.whole.objects = []*Object{o}
		d.whole.repeatsKeys, d.whole.visited = one.RepeatsKeys, true
	}
	return saved[len(s.documents):]
}

// Fingerprint is the same for two objects only if their values are.
func (o *Object) Fingerprint() [sha256.Size]byte {
	if !o.Changed() && len(o.base) == 0 {
		return sha256.Sum256(o.fragment.text)
	}
	text, _ := json.Marshal(o.Value()) // It was read from YAML.
	return sha256.Sum256(text)
}
