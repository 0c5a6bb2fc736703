// Package operators lists the groups of rules that know one operator each.
package operators

import (
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/rules/operators/certmanager"
	"github.com/preadmit/preadmit/internal/rules/operators/cilium"
	"github.com/preadmit/preadmit/internal/rules/operators/cnpg"
	"github.com/preadmit/preadmit/internal/rules/operators/externalsecrets"
	"github.com/preadmit/preadmit/internal/rules/operators/gatewayapi"
	"github.com/preadmit/preadmit/internal/rules/operators/grafanaagent"
	"github.com/preadmit/preadmit/internal/rules/operators/ingressnginx"
	"github.com/preadmit/preadmit/internal/rules/operators/istio"
	"github.com/preadmit/preadmit/internal/rules/operators/keda"
	"github.com/preadmit/preadmit/internal/rules/operators/otel"
	"github.com/preadmit/preadmit/internal/rules/operators/prometheus"
	"github.com/preadmit/preadmit/internal/rules/operators/rollouts"
	"github.com/preadmit/preadmit/internal/rules/operators/sealedsecrets"
	"github.com/preadmit/preadmit/internal/rules/operators/strimzi"
	"github.com/preadmit/preadmit/internal/rules/operators/tor"
	"github.com/preadmit/preadmit/internal/rules/operators/traefik"
	"github.com/preadmit/preadmit/internal/rules/operators/velero"
)

// Groups are in the order in which their rules run within a phase.
var Groups = []*rule.Group{
	prometheus.Group,
	otel.Group,
	grafanaagent.Group,
	tor.Group,
	gatewayapi.Group,
	certmanager.Group,
	externalsecrets.Group,
	keda.Group,
	cilium.Group,
	cnpg.Group,
	ingressnginx.Group,
	istio.Group,
	rollouts.Group,
	sealedsecrets.Group,
	strimzi.Group,
	traefik.Group,
	velero.Group,
}
