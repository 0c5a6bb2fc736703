package externalsecrets

import (
	"slices"

	"github.com/preadmit/preadmit/internal/schema"
)

func defaults() []schema.TableRow {
	row := func(kind, version string, defaults []schema.TableDefault) schema.TableRow {
		return schema.TableRow{Groups: []string{apiGroup}, Versions: []string{version}, Kind: kind, Defaults: defaults}
	}
	return []schema.TableRow{
		row("ExternalSecret", "v1", remoteRefDefaults()),
		row("ClusterExternalSecret", "v1", schema.Under("externalSecretSpec", remoteRefDefaults())),
		// The decoding strategy and metadata policy came while v1beta1 was already served.
		row("ExternalSecret", "v1beta1", []schema.TableDefault{{Path: "data[].remoteRef.conversionStrategy", Value: "Default"}}),
	}
}

func remoteRefDefaults() []schema.TableDefault {
	strategies := []schema.TableDefault{{Path: "conversionStrategy", Value: "Default"}, {Path: "decodingStrategy", Value: "None"}}
	reference := append(slices.Clip(strategies), schema.TableDefault{Path: "metadataPolicy", Value: "None"})
	return slices.Concat(schema.Under("data[].remoteRef", reference), schema.Under("dataFrom[].extract", reference), schema.Under("dataFrom[].find", strategies))
}
