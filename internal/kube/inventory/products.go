package inventory

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Product is an object that a controller writes at run time, because another object asks for it.
// Its namespace is [EveryNamespace] if the maker's manifest does not tell where it goes.
type Product struct {
	Target
	Maker *manifest.Object
	// At is the maker's field from which the name comes.
	At      manifest.Field
	Writing Writing

	keys keyReader
}

// Writing says what a controller does if someone else has written its product.
type Writing uint8

const (
	// MayWrite says only that the object will exist. The controller may take one that it finds, or what it does is not known.
	MayWrite Writing = iota
	// Overwrites puts back the controller's own content.
	Overwrites
	// Merges writes some keys, and leaves the others.
	Merges
	// GivesUp leaves the other object as it is, and reports a failure.
	GivesUp
)

// Keys returns the keys that a Secret is given. isComplete is false if it may get others too.
func (p Product) Keys() (keys []string, isComplete bool) {
	if p.keys == nil {
		return nil, false
	}
	keys, isComplete = p.keys(p.Maker.Get("spec"))
	return keys, isComplete && p.Writing != Merges
}

type keyReader func(spec manifest.Field) (keys []string, isComplete bool)

// recipe is one row of [recipes]: a kind of maker, and one thing that it makes.
type recipe struct {
	maker, product schema.GroupKind
	// at is a pattern for the fields that state the product's name.
	at string
	// name is the name if no field states one, with % for the maker's own. With neither, nothing is made.
	name string
	// namespaceAt, if set, is the key beside the name that may state another namespace.
	namespaceAt  string
	isEverywhere bool
	writing      Writing
	keys         keyReader
	// adjust, if set, corrects the product by the maker's settings. It returns false if nothing is made.
	adjust func(*Product) bool
}

// MakerKinds are the kinds in which [ProductsOf] finds anything.
var MakerKinds = makersOf(func(recipe) bool { return true })

// SecretMakerKinds are the kinds for which a controller writes a Secret.
var SecretMakerKinds = KindsThatMake(Secret)

// KindsThatMake returns what a rule must read in order to ask [Inventory.MakersOf] about a kind.
func KindsThatMake(product schema.GroupKind) []schema.GroupKind {
	return makersOf(func(r recipe) bool { return r.product == product })
}

func makersOf(isWanted func(recipe) bool) (kinds []schema.GroupKind) {
	for _, r := range recipes {
		if isWanted(r) && !slices.Contains(kinds, r.maker) {
			kinds = append(kinds, r.maker)
		}
	}
	return kinds
}

// ProductsOf returns what controllers make of an object.
func ProductsOf(maker *manifest.Object) (products []Product) {
	kind := maker.Kind().GroupKind()
	for i := range recipes {
		if recipes[i].maker == kind {
			products = append(products, recipes[i].productsOf(maker)...)
		}
	}
	return products
}

var ownName = manifest.Keys("metadata", "name")

func (r *recipe) productsOf(maker *manifest.Object) (products []Product) {
	add := func(at manifest.Field, name string) {
		product := Product{Target{r.product, Key{maker.LiveNamespace(), name}}, maker, at, r.writing, r.keys}
		if r.isEverywhere {
			product.Namespace = EveryNamespace
		}
		if r.namespaceAt != "" {
			product.Namespace = cmp.Or(maker.At(at.Path[:len(at.Path)-1]).Get(r.namespaceAt).Text(), product.Namespace)
		}
		if name != "" && (r.adjust == nil || r.adjust(&product)) {
			products = append(products, product)
		}
	}
	var stated []manifest.Field
	if r.at != "" {
		stated = slices.DeleteFunc(maker.Get().Select(r.at), manifest.Field.IsBlankText)
	}
	for _, at := range stated {
		add(at, at.Text())
	}
	if len(stated) == 0 {
		// This does not parse the maker's text again, as Get would.
		own := manifest.Field{Path: ownName, Value: maker.Name(), Exists: true}
		add(own, strings.Replace(r.name, "%", maker.Name(), 1))
	}
	return products
}

// isFoundByName is true of a product that may be in any namespace, and has the name of its maker.
func (r *recipe) isFoundByName() bool { return r.isEverywhere && r.at == "" && r.name == "%" }

// productsIn returns the products of one kind that have exactly this namespace, except those that are found by name.
// They are in the order of the makers' kinds and of the input.
func (x Inventory) productsIn(kind schema.GroupKind, namespace string) []Product {
	return Memo(x, Target{kind, Key{Namespace: namespace}}, func() (products []Product) {
		for i := range recipes {
			r, home := &recipes[i], namespace
			if r.product != kind || r.isEverywhere != (namespace == EveryNamespace) || r.isFoundByName() {
				continue
			}
			if r.namespaceAt != "" {
				home = EveryNamespace
			}
			for _, maker := range x.In(r.maker, home) {
				products = append(products, r.productsOf(maker)...)
			}
		}
		return slices.DeleteFunc(products, func(p Product) bool { return p.Namespace != namespace })
	})
}

// MakersOf returns the products that have exactly the target's namespace and name.
func (x Inventory) MakersOf(t Target) []Product {
	products := Memo(x, Target{t.Kind, Key{Namespace: t.Namespace}}, func() map[string][]Product {
		byName := map[string][]Product{}
		for _, product := range x.productsIn(t.Kind, t.Namespace) {
			byName[product.Name] = append(byName[product.Name], product)
		}
		return byName
	})[t.Name]
	if t.Namespace != EveryNamespace {
		return products
	}
	for i := range recipes {
		if r := &recipes[i]; r.isFoundByName() && r.product == t.Kind {
			for _, maker := range x.Named(r.maker, t.Name) {
				products = append(slices.Clip(products), r.productsOf(maker)...)
			}
		}
	}
	return products
}

// PossibleMakersOf adds to [Inventory.MakersOf] the products whose namespace may turn out to be the target's.
func (x Inventory) PossibleMakersOf(t Target) []Product {
	in := func(namespace string) []Product { return x.MakersOf(Target{t.Kind, Key{namespace, t.Name}}) }
	if t.Namespace == "" {
		return slices.Concat(in(""), in(EveryNamespace))
	}
	return slices.Concat(in(t.Namespace), in(""), in(EveryNamespace))
}

// SecretMadeBy returns the first Secret that an object makes, or the zero Key.
func SecretMadeBy(maker *manifest.Object) Key {
	for _, product := range ProductsOf(maker) {
		if product.Kind == Secret {
			return product.Key
		}
	}
	return Key{}
}

// field returns the maker's field at a path such as spec.target.name.
func (p *Product) field(path string) manifest.Field { return p.Maker.Get(strings.Split(path, ".")...) }

// when makes a product depend on a field that is set and not false. unless is its opposite, for any of several fields.
func when(path string) func(*Product) bool {
	return func(p *Product) bool { return p.field(path).IsSet() && p.field(path).Value != false }
}

func unless(paths ...string) func(*Product) bool {
	return func(p *Product) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return !p.field(path).IsBlankText() })
	}
}
