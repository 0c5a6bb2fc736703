package externalsecrets

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/sprig/v3"

	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// templateFunctions are those that any release gives a template: sprig's, without the environment, and its own.
var templateFunctions = sync.OnceValue(func() []string {
	fromSprig := slices.DeleteFunc(slices.Collect(maps.Keys(sprig.TxtFuncMap())), func(name string) bool { return name == "env" || name == "expandenv" })
	return append(fromSprig, strings.Fields(`certSANs filterCertChain filterPEM fromYaml fullPemToPkcs12 fullPemToPkcs12Pass hexdec
		jwkPrivateKeyPem jwkPublicKeyPem pemToPkcs12 pemToPkcs12Pass pemTruststoreToPKCS12 pemTruststoreToPKCS12Pass
		pkcs12cert pkcs12certPass pkcs12key pkcs12keyPass rsaDecrypt toYaml`)...)
})

// borrowedFunctions are Helm's, sprig's or the engine v1's, and are often tried here.
var borrowedFunctions = []string{"include", "tpl", "required", "lookup", "toToml", "env", "expandenv", "base64decode", "base64encode", "fromJSON", "toJSON"}

// unknownFunction describes the first of the called functions that does not exist, or returns "".
// Any name but a well-known one is left out, since it may be part of a Secret's value that happens to hold braces.
func unknownFunction(called []string) (name, hint string) {
	for _, function := range called {
		if slices.Contains(templateFunctions(), function) {
			continue
		}
		if slices.Contains(borrowedFunctions, function) {
			name = "a function, " + function + ","
		}
		return cmp.Or(name, "a function"), suggest.Hint(function, templateFunctions())
	}
	return "", ""
}
