package rule

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// AwaitsPlaceholders reports whether the settings say that a value at or below a path is filled in later.
func (p *Pass) AwaitsPlaceholders(path manifest.Path) bool {
	return p.Settings.Placeholders == config.On && holdsPlaceholder(p.Object.At(path).Value, anyText)
}

func anyText(string) bool { return true }

// holdsPlaceholder reports whether a text or a key in a value may be a placeholder, and passes the test.
func holdsPlaceholder(value any, test func(string) bool) bool {
	switch v := value.(type) {
	case string:
		return manifest.MayBePlaceholder(v) && test(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holdsPlaceholder(item, test) })
	case map[string]any:
		for key, child := range v {
			if holdsPlaceholder(key, test) || holdsPlaceholder(child, test) {
				return true
			}
		}
	}
	return false
}

// isAtPlaceholder reports whether a key on the way to a field, or its text, may be a placeholder.
func (p *Pass) isAtPlaceholder(path manifest.Path, f Finding) bool {
	return slices.ContainsFunc(path, func(step manifest.Step) bool { return manifest.MayBePlaceholder(step.Key) }) ||
		(!f.isOfKey && manifest.MayBePlaceholder(p.Object.At(path).Text()))
}

// isAboutPlaceholder also looks at the message, since the server blames a map for one of its entries, and a Job's labels for its name.
func (p *Pass) isAboutPlaceholder(path manifest.Path, f Finding) bool {
	if p.isAtPlaceholder(path, f) {
		return true
	}
	isSelector := strings.HasSuffix(strings.ToLower(path.Last().Key), "selector")
	if f.isOfContent && isSelector && holdsPlaceholder(p.Object.At(path).Value, anyText) {
		return true
	}
	isQuoted := func(text string) bool { return strings.Contains(f.message, text) }
	return !f.isOfKey && manifest.MayBePlaceholder(f.message) && holdsPlaceholder(p.Object.Value(), isQuoted)
}

// mayEdit keeps a placeholder as it is. An object whose identity is not known yet is not edited by what others say.
func (p *Pass) mayEdit(path manifest.Path, f Finding) bool {
	if p.Settings.Placeholders != config.On {
		return true
	}
	isUnidentified := manifest.MayBePlaceholder(p.Object.Name()) || manifest.MayBePlaceholder(p.Object.Namespace())
	return !p.isAtPlaceholder(path, f) && (p.Rule.Phase != Relate || !isUnidentified)
}

// forPlaceholders returns what is left to say of a field that may not be filled in yet.
func (p *Pass) forPlaceholders(path manifest.Path, f Finding) (left Finding, isSaid bool) {
	isOn, isError := p.Settings.Placeholders == config.On, f.severity == finding.Error
	switch {
	case !isOn && !isError:
	case p.isAboutPlaceholder(path, f):
		if isOn {
			notJudged := Info("not judged, since it holds a placeholder").WayOut("Check the manifests again once they are filled in.")
			return notJudged, isError && !p.hasRecordAt(path)
		}
		f.message += "; if that is a placeholder, set --placeholders"
		f.wayOut = "If a later step fills in the value, set placeholders (--placeholders). " + f.wayOut
	case isError && f.isOfContent && !f.isOfKey && !f.isOfEntry && p.AwaitsPlaceholders(path):
		f.severity = finding.Warning
		f.message += " (unless that is mended when its placeholders are filled in)"
	}
	return f, true
}

func (p *Pass) hasRecordAt(path manifest.Path) bool {
	last := len(p.Object.Records) - 1
	return last >= 0 && p.Object.Records[last].Rule == p.Rule.ID && slices.Equal(p.Object.RecordPath(last), path)
}
