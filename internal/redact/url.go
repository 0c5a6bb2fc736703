package redact

import (
	"iter"
	"strings"
	"unicode"
)

// The patterns take URLs as people write them, which is often not as net/url would parse them.
var (
	// urlRest is what follows "://", up to a space or a quote that is not escaped.
	urlRest = lazyRegexp(`^(?:\\[^nr\s]|[^\s"\\])*`)
	// hostAndPort is the start of a URL that has no user.
	hostAndPort = lazyRegexp(`^(?:\[|[^:@]*:\d+[/,'])`)
	// userInfo allows any character in a password, a slash and an at sign too.
	userInfo = lazyRegexp(`^((?:[^/?#:,']*:[^@]*|[^/?#:,']*)(?:@[^/?,']*)*)@`)
	// bareUserInfo has no scheme before it, as in a registry's address or MySQL's user:password@tcp(host).
	bareUserInfo = lazyRegexp(`(?:^|[\s"'=])([\w.-]+:[^\s"'/:][^\s"'/]*)@(?:(?:tcp|unix)\(|[a-zA-Z\d][\w.-]*(?::\d+)?/)`)
	parameter    = lazyRegexp(`(?:[?&;#]|\\u0026)([\w.\[\]-]+)=([^&;'\\]*[^&;'\\:,])`)
	query        = lazyRegexp(`(://[^\s?]*)\?[^\s'"]*`)
	// reference is filled in later, from a secret that is kept elsewhere.
	reference = lazyRegexp(`^(?:[a-z_]*:|\$[({]\w+[)}]:)?\$[({]\w+[)}]$`)
)

// URLs masks the credentials of each URL in a text: its user and password, and the parameters that are named like a secret.
func URLs(text string) string { return mask(text, credentials(text)) }

// Address returns a URL, or each URL in a message, without its credentials and its query.
func Address(text string) string {
	const assumed = "ssh://"
	if !strings.Contains(text, "://") {
		return strings.TrimPrefix(Address(assumed+text), assumed)
	}
	users := userInfos(text)
	for i := range users {
		users[i].end += len("@")
	}
	text = replace(text, users, func(span) string { return "" })
	return query().ReplaceAllString(text, "$1")
}

func credentials(text string) []span {
	isCredential := func(name string) bool { return credentialName().MatchString(name) }
	return append(userInfos(text), parameters(text, isCredential)...)
}

// urls yields the offset and the text of each URL's part after "://".
func urls(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		offset := 0
		for piece := range strings.SplitAfterSeq(text, "://") {
			if offset > 0 && !yield(offset, urlRest().FindString(piece)) {
				return
			}
			offset += len(piece)
		}
	}
}

// userInfos finds a user together with its password, since a token may stand for either.
func userInfos(text string) (found []span) {
	if !strings.Contains(text, "@") {
		return nil
	}
	for offset, rest := range urls(text) {
		match := userInfo().FindStringSubmatch(rest)
		if match == nil || hostAndPort().MatchString(rest) {
			continue
		}
		user, host := match[1], rest[len(match[0]):]
		isLogin := user == "git" || (strings.HasSuffix(text[:offset], "ssh://") && !strings.Contains(user, ":"))
		isImage := strings.HasPrefix(host, "sha256:")
		if user != "" && !isLogin && !isImage && !reference().MatchString(user) {
			found = append(found, span{offset, offset + len(user)})
		}
	}
	for _, match := range bareUserInfo().FindAllStringSubmatchIndex(text, -1) {
		if !reference().MatchString(text[match[2]:match[3]]) {
			found = append(found, span{match[2], match[3]})
		}
	}
	return found
}

// parameters finds the values of the parameters whose names pass the test.
func parameters(text string, isSecret func(name string) bool) (found []span) {
	for offset, rest := range urls(text) {
		for _, match := range parameter().FindAllStringSubmatchIndex(rest, -1) {
			name, value := rest[match[2]:match[3]], rest[match[4]:match[5]]
			if isSecret(name) && !reference().MatchString(value) && !startsWithMask(text[offset+match[4]:]) {
				found = append(found, span{offset + match[4], offset + match[5]})
			}
		}
	}
	return found
}

func startsWithMask(text string) bool {
	return strings.HasPrefix(text, Mask) || strings.HasPrefix(text, ChangedMask)
}

const maxMessage = 1500

// Line makes text about a download short, on one line, and free of control characters and of credentials.
// Any parameter of a URL may be one there, except the revision.
func Line(text string) string {
	isSecret := func(name string) bool { return name != "ref" && name != "version" }
	text = mask(text, append(userInfos(text), parameters(text, isSecret)...))
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > maxMessage {
		// The place comes first and the cause last.
		runes = append(append(runes[:maxMessage/2], '…'), runes[len(runes)-maxMessage/2+1:]...)
	}
	for i, r := range runes {
		if !unicode.IsPrint(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	return string(runes)
}
