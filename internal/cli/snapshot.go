package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/snapshot"
)

var snapshotCommand = &command{
	name:      "snapshot",
	arguments: "DIR [flags]",
	summary:   "Save a cluster's version and CRDs for --schemas.",
	details: `The cluster is found as kubectl finds it, or through the Pod's service account. The account needs
only to list customresourcedefinitions. The files hold no descriptions, status or certificates, so
they change only when a schema does. A run that fails leaves the old snapshot whole.`,
	examples: `  preadmit snapshot clusters/prod --context prod
  preadmit check --schemas clusters/prod apps/`,
	define: defineSnapshot,
}

func defineSnapshot(flags *pflag.FlagSet) func(context.Context, invocation) error {
	loading, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	loading.MigrationRules = nil
	flags.StringVar(&loading.ExplicitPath, "kubeconfig", "", "kubeconfig `FILE` (default $KUBECONFIG, else ~/.kube/config)")
	timeout := flags.Duration("timeout", 2*time.Minute, "give up after this long")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.LongName, names.ClusterOverrideFlags.APIServer.ShortName = "", "s"
	clientcmd.BindOverrideFlags(overrides, flags, names)

	return func(ctx context.Context, call invocation) error {
		if len(call.args) != 1 {
			return errors.New("snapshot takes one argument, the folder to write")
		}
		dir := call.args[0]
		if err := snapshot.CheckDestination(dir); err != nil {
			return err
		}
		cluster, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, overrides).ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			return errors.New("no cluster is configured: give --kubeconfig or --server, set KUBECONFIG, or run in a Pod")
		} else if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(klog.NewContext(ctx, logr.Discard()), *timeout)
		defer cancel()
		taken, err := snapshot.Fetch(ctx, cluster, call.showCRDProgress)
		if isTerminal(call.Err) {
			fmt.Fprint(call.Err, "\r\x1b[K")
		}
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("%s gave no whole answer within %s; --timeout raises that", cluster.Host, *timeout)
		} else if err != nil {
			return err
		}
		if err := taken.Save(ctx, dir); err != nil {
			return err
		}
		_, err = fmt.Fprintln(call.Out, report.Plain(fmt.Sprintf("Saved Kubernetes %s and %d CRDs in %s", taken.KubeVersion, len(taken.CRDs), dir)))
		return err
	}
}

func (call invocation) showCRDProgress(done, total int) {
	if isTerminal(call.Err) {
		fmt.Fprintf(call.Err, "\r\x1b[KRead %d of %d CRDs", done, max(done, total))
	}
}
