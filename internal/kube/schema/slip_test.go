package schema

import (
	"strings"
	"testing"
)

func TestOnlyWhatNobodyWouldNameAFieldIsASlip(t *testing.T) {
	for want, pairs := range map[Likeness]string{
		Slip: "retension/retention secretname/secretName Selector/selector spce/spec hsot/host adddress/address ennabled/enabled " +
			"imge/image pth/path clusterame/clusterName alue/value intervall/interval enable/enabled",
		// Real CRDs have both names of most of these.
		Similar: "gpu/cpu uid/gid url/uri path/patch model/mode rules/roles async/sync vhost/host wmem_max/rmem_max appKey/apiKey " +
			"proxyUrl/proxyURL source_labels/sourceLabels hostAliases/host_aliases",
		Singular: "dnsName/dnsNames preserveResourceOnDeletion/preserveResourcesOnDeletion",
		Plural:   "targetRefs/targetRef clusterIPs/clusterIP",
		Unlike:   "encryption/retention ipv6/ipv4 oauth2/oauth httpsProxy/httpProxy http/https minSize/maxSize /a a/ x/y İd/id größe/grüße",
	} {
		for pair := range strings.FieldsSeq(pairs) {
			stated, known, _ := strings.Cut(pair, "/")
			if got := Compare(stated, known); got != want {
				t.Errorf("%s: got %d, want %d", pair, got, want)
			}
		}
	}
}

func FuzzLikenessIsMutual(f *testing.F) {
	for _, seed := range [][2]string{{"ab", "abc"}, {"aB", "aBc"}, {"\xff\xfe", "K"}, {"aaa", "aa"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if (Compare(a, b) == Unlike) != (Compare(b, a) == Unlike) {
			t.Errorf("%q and %q", a, b)
		}
	})
}
