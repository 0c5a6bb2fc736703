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

	"github.com/preadmit/preadmit/internal/command/snapshot"
	"github.com/preadmit/preadmit/internal/report"
)

var snapshotCommand = &command{
	name:      "snapshot",
	arguments: "DIR [flags]",
	summary:   "Save a cluster's version, APIs, CRDs and admission objects for --cluster.",
	details: `The cluster is found as kubectl finds it, or through the Pod's service account. The admission objects
are its Namespaces, quotas, limit ranges, classes, admission policies with their parameters, and what
its webhooks match. The account must be able to list customresourcedefinitions. Whatever else it may
not list is named and left out. The files have no Secret, status or certificate, so they can be
committed. A run that fails leaves the old snapshot as it was.`,
	examples: `  preadmit snapshot clusters/prod --context prod
  preadmit check --cluster clusters/prod apps/`,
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
			return fmt.Errorf("%s did not finish answering within %s; --timeout raises that", cluster.Host, *timeout)
		} else if err != nil {
			return err
		}
		if err := taken.Save(ctx, dir); err != nil {
			return err
		}
		for _, missing := range taken.NotSaved {
			fmt.Fprintln(call.Err, report.Plain("warning: not saved: "+missing))
		}
		saved := fmt.Sprintf("Saved Kubernetes %s, %d CRDs and %d other objects in %s",
			taken.KubeVersion, len(taken.CRDs), taken.ObjectCount, dir)
		_, err = fmt.Fprintln(call.Out, report.Plain(saved))
		return err
	}
}

func (call invocation) showCRDProgress(done, total int) {
	if isTerminal(call.Err) {
		fmt.Fprintf(call.Err, "\r\x1b[KRead %d of %d CRDs", done, max(done, total))
	}
}
