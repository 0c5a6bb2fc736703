package fetch

import (
	"cmp"
	"context"

	"github.com/preadmit/preadmit/internal/input/cache"
)

// recall returns what a branch, range or URL last resolved to.
func (s *shared) recall(key string) (answer string, found bool) {
	entry := cache.Entry{Area: cache.Resolved, Key: key}
	s.cache.Spare(entry)
	text, found := s.cache.Read(entry)
	return string(text), found
}

// remember is called once the answer's content is cached, so that an offline run finds both.
func (s *shared) remember(key, answer string) {
	if last, _ := s.recall(key); last != answer {
		// This run has its answer, and a cache that cannot be written must not fail it.
		_ = s.cache.Write(cache.Entry{Area: cache.Resolved, Key: key}, []byte(answer))
	}
}

// follow resolves a branch, range or URL and passes the answer to obtain. Offline, it takes the last answer.
func (s *shared) follow(key, what string, resolve func() (string, error), obtain func(answer string) error) error {
	if s.options.Offline {
		answer, found := s.recall(key)
		if !found {
			return notCached(what)
		}
		return obtain(answer)
	}
	answer, err := resolve()
	if err != nil {
		return err
	}
	if err := obtain(answer); err != nil {
		return err
	}
	s.remember(key, answer)
	return nil
}

// download returns the folder of an entry that only the network can fill.
func (s *shared) download(ctx context.Context, entry cache.Entry, what string, fill func(dir string) error) (string, error) {
	if s.options.Offline {
		return s.downloaded(ctx, entry, what)
	}
	s.cache.Spare(entry)
	return s.cache.Ensure(ctx, entry, fill)
}

// downloaded returns the folder of an earlier download.
func (s *shared) downloaded(ctx context.Context, entry cache.Entry, what string) (string, error) {
	dir, found := s.cache.Find(ctx, entry)
	if !found {
		return "", cmp.Or(context.Cause(ctx), notCached(what))
	}
	s.cache.Spare(entry)
	return dir, nil
}
