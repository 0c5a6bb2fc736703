package manifest

import (
	"crypto/sha256"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/finding"
)

// Saved is what is known of a judged object, apart from its text.
type Saved struct {
	// Without the names of its fields, it is read in half the time.
	_ struct{} `cbor:",toarray"`

	Kind                           schema.GroupVersionKind
	Namespace, Name, Destination   string
	Annotations                    map[string]any
	IsNamed, IsEncrypted, IsSecret bool
	RepeatsKeys                    bool
	// Base leads from the root of its fragment to an item of a List.
	Base Path
	// Output is the edited text, if there is one.
	Output               []byte
	IsChanged, IsDropped bool

	Records                         []finding.Record
	RecordPaths                     []Path
	Checked, LacksSchema, IsRefused bool
}

// Save returns the objects of a stream whose editing has ended, or false if [Stream.Restore] could not bring them back.
func (s *Stream) Save() (saved []Saved, canRestore bool) {
	for _, f := range s.fragments() {
		if len(f.objects) != 1 || !f.holdsOnly(f.objects[0]) {
			return nil, false
		}
		f.write()
		o, summary := f.objects[0], f.objects[0].summary
		// The values that are masked are those from before any edit.
		if f.failure != nil || (o.Changed() && (o.HoldsSecrets() || !o.IsNamed())) {
			return nil, false
		}
		saved = append(saved, Saved{
			Kind: o.kind, Namespace: summary.namespace, Name: summary.name, Destination: o.Destination, Annotations: summary.annotations,
			IsNamed: summary.isNamed, IsEncrypted: summary.isEncrypted, IsSecret: summary.isSecret, RepeatsKeys: f.repeatsKeys,
			Base: o.base, Output: f.output, IsChanged: o.Changed(), IsDropped: o.dropped,
			Records: o.Records, RecordPaths: o.recordPaths, Checked: o.Checked, LacksSchema: o.LacksSchema, IsRefused: o.IsRefused,
		})
	}
	return saved, true
}

// Restore takes the place of [Parse] for the text of a stream that was saved. An object is then parsed only if its value is asked for.
func (s *Stream) Restore(saved []Saved) {
	for i, f := range s.fragments() {
		one := saved[i]
		o := &Object{
			fragment: f, base: one.Base, kind: one.Kind, Destination: one.Destination, finished: true, isRestored: true,
			dropped: one.IsDropped,
			summary: summary{one.Namespace, one.Name, one.Annotations, one.IsNamed, one.IsEncrypted, one.IsSecret},
			Records: one.Records, recordPaths: one.RecordPaths, Checked: one.Checked, LacksSchema: one.LacksSchema, IsRefused: one.IsRefused,
		}
		if one.IsChanged {
			o.edits = &edit{}
		}
		f.objects, f.output = []*Object{o}, one.Output
		f.repeatsKeys, f.visited, f.written = one.RepeatsKeys, true, true
	}
}

// Fingerprint is the same for two objects only if their values are.
func (o *Object) Fingerprint() [sha256.Size]byte {
	if !o.Changed() && len(o.base) == 0 {
		return sha256.Sum256(o.fragment.text)
	}
	text, _ := json.Marshal(o.Value()) // It was read from YAML.
	return sha256.Sum256(text)
}
