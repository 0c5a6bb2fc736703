package config

import "strings"

const (
	// DefaultCatalog is pinned, so that a verdict changes only with a release of preadmit.
	DefaultCatalog = DefaultCatalogURL + "#7b1e26ef9deea49293714d204c1a2270aab1178f"
	// DefaultCatalogURL is its repository.
	DefaultCatalogURL = "https://github.com/datreeio/CRDs-catalog"
	// NoCatalog turns the catalog off.
	NoCatalog = "none"
)

// CatalogFolder returns the setting catalog if that names a folder, and else "".
func (r Repository) CatalogFolder() string {
	// Git takes a colon before the first slash for a URL. One letter before it is a drive.
	host, _, hasColon := strings.Cut(r.Catalog, ":")
	if r.Catalog == NoCatalog || (hasColon && len(host) > 1 && !strings.ContainsAny(host, `/\`)) {
		return ""
	}
	return r.Catalog
}
