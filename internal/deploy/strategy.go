package deploy

import "github.com/preadmit/preadmit/internal/config"

// Strategy is how an object is sent when the cluster already has it.
type Strategy uint8

const (
	// UnknownStrategy is an apply that may be client-side or server-side.
	UnknownStrategy Strategy = iota
	// ClientSide sends a three-way patch.
	ClientSide
	// ServerSide merges by field ownership, and forces conflicts.
	ServerSide
	// Replace sends the whole object.
	Replace
)

func (s Strategy) String() string {
	return [...]string{"an apply", "a client-side apply", "a server-side apply", "a replace"}[s]
}

// ConfiguredStrategy returns the one that the setting apply names.
func (a *App) ConfiguredStrategy() Strategy {
	switch a.Settings.Apply {
	case config.ClientSide:
		return ClientSide
	case config.ServerSide:
		return ServerSide
	}
	return UnknownStrategy
}

// DropNulls takes the keys with no value out of every map, as a client-side apply does to a new object.
func DropNulls(value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			DropNulls(field)
			if field == nil {
				delete(v, key)
			}
		}
	case []any:
		for _, item := range v {
			DropNulls(item)
		}
	}
}
