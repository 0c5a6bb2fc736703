package rule

import (
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
)

// Strategy returns how the object is sent to the cluster. Only plan knows that an app with no option is applied client-side.
func (s *Subject) Strategy() deploy.Strategy {
	switch sync, own, set := s.Sync(), s.ownStrategy(), s.setStrategy(); {
	case sync.Replaces():
		return deploy.Replace
	case own != deploy.UnknownStrategy && !s.IsPlainApply():
		return own
	case set != deploy.UnknownStrategy:
		return set
	case sync.IsServerSide():
		return deploy.ServerSide
	case s.Host.Plan != nil:
		return deploy.ClientSide
	}
	return deploy.UnknownStrategy
}

// StatedStrategy is the way as far as it is known where edits are made. A plugin does not see the Application's sync options.
func (s *Subject) StatedStrategy() deploy.Strategy {
	own, set := s.ownStrategy(), s.setStrategy()
	if own == deploy.UnknownStrategy && s.ClientSideSize() > argosync.AnnotationRoom {
		own = deploy.ServerSide
	}
	switch {
	case own == deploy.UnknownStrategy:
		return set
	case own != set && s.IsPlainApply():
		// Argo CD would heed the object, and kubectl would not.
		return deploy.UnknownStrategy
	}
	return own
}

// ownStrategy is that of the object's own sync options.
func (s *Subject) ownStrategy() deploy.Strategy {
	switch {
	case argosync.HasOption(s.Object, "Replace=true"):
		return deploy.Replace
	case argosync.HasOption(s.Object, "ServerSideApply=false"):
		return deploy.ClientSide
	case argosync.HasOption(s.Object, "ServerSideApply=true"):
		return deploy.ServerSide
	}
	return deploy.UnknownStrategy
}

// setStrategy is that of the setting apply.
func (s *Subject) setStrategy() deploy.Strategy {
	switch s.Settings.Apply {
	case config.ClientSide:
		return deploy.ClientSide
	case config.ServerSide:
		return deploy.ServerSide
	}
	return deploy.UnknownStrategy
}

// diffStrategy is the way that Argo CD's diff assumes, which knows nothing of a replace.
func (s *Subject) diffStrategy() deploy.Strategy {
	switch way := s.Strategy(); {
	case way != deploy.Replace:
		return way
	case s.Sync().IsServerSide():
		return deploy.ServerSide
	}
	return deploy.ClientSide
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
