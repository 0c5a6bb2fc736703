package checks

import (
	"fmt"
	"strconv"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

// DescribePorts lists a Service's ports for a message.
func DescribePorts(service *manifest.Object) string {
	var ports []string
	for _, port := range service.Get("spec", "ports").Items() {
		number, _ := port.Get("port").Int()
		name := "unnamed"
		if port.Get("name").Text() != "" {
			name = strconv.Quote(port.Get("name").Text())
		}
		ports = append(ports, fmt.Sprintf("%d (%s)", number, name))
	}
	if len(ports) == 0 {
		return "no ports"
	}
	return rule.InWords(ports)
}

// IsInvalidPortNumber reports whether a port is missing or out of range. Another type is the schema's to refuse.
func IsInvalidPortNumber(f manifest.Field) bool {
	number, isInt := f.Int()
	return !f.IsSet() || (isInt && (number < 1 || number > 65535))
}
