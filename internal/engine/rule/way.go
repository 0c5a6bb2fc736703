package rule

import (
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// Way returns how the object is sent to the cluster. Only plan knows that an app with no option is applied client-side.
func (s *Subject) Way() apiserver.Way {
	switch sync, own, set := s.Sync(), s.ownWay(), s.setWay(); {
	case sync.Replaces():
		return apiserver.Replace
	case own != apiserver.EitherApply && !s.IsPlainApply():
		return own
	case set != apiserver.EitherApply:
		return set
	case sync.IsServerSide():
		return apiserver.ServerSideApply
	case s.Host.Plan != nil:
		return apiserver.ClientSideApply
	}
	return apiserver.EitherApply
}

// StatedWay is the way as far as it is known where edits are made. A plugin does not see the Application's sync options.
func (s *Subject) StatedWay() apiserver.Way {
	own, set := s.ownWay(), s.setWay()
	if own == apiserver.EitherApply && s.ClientSideSize() > argosync.AnnotationRoom {
		own = apiserver.ServerSideApply
	}
	switch {
	case own == apiserver.EitherApply:
		return set
	case own != set && s.IsPlainApply():
		// Argo CD would heed the object, and kubectl would not.
		return apiserver.EitherApply
	}
	return own
}

// ownWay is that of the object's own sync options.
func (s *Subject) ownWay() apiserver.Way {
	switch {
	case argosync.HasOption(s.Object, "Replace=true"):
		return apiserver.Replace
	case argosync.HasOption(s.Object, "ServerSideApply=false"):
		return apiserver.ClientSideApply
	case argosync.HasOption(s.Object, "ServerSideApply=true"):
		return apiserver.ServerSideApply
	}
	return apiserver.EitherApply
}

// setWay is that of the setting apply.
func (s *Subject) setWay() apiserver.Way {
	switch s.Settings.Apply {
	case config.ClientSide:
		return apiserver.ClientSideApply
	case config.ServerSide:
		return apiserver.ServerSideApply
	}
	return apiserver.EitherApply
}

// diffWay is the way that Argo CD's diff assumes, which knows nothing of a replace.
func (s *Subject) diffWay() apiserver.Way {
	switch way := s.Way(); {
	case way != apiserver.Replace:
		return way
	case s.Sync().IsServerSide():
		return apiserver.ServerSideApply
	}
	return apiserver.ClientSideApply
}

// IsPlainApply reports whether the user says how objects are applied, and nothing says that Argo CD does it.
// Helm's hook annotations then mean nothing, as with kubectl.
func (s *Subject) IsPlainApply() bool {
	return s.Settings.Apply != "" && !s.Host.InArgoCD && s.Host.Plan == nil
}

// ClientSideSize returns the size of the annotations that a client-side apply would send, or 0 if that is far below the limit.
func (s *Subject) ClientSideSize() int {
	// mostGrowth is how much larger a byte gets: JSON spells < in six, and an annotation counts once more as itself.
	const mostGrowth = 7
	if s.Size().Bytes*mostGrowth < argosync.AnnotationRoom {
		return 0
	}
	if s.clientSideSize == 0 {
		s.clientSideSize = argosync.ClientSideSize(s.Object)
	}
	return s.clientSideSize
}
