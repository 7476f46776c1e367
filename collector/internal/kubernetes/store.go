package kubernetes

import (
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// These methods make a watcher a cache.ReflectorStore.

func (w *watcher) Add(item any) error    { return w.apply(item, false) }
func (w *watcher) Update(item any) error { return w.apply(item, false) }
func (w *watcher) Delete(item any) error { return w.apply(item, true) }
func (w *watcher) Resync() error         { return nil }

// Replace takes a new list. An object that is missing from it was removed while nothing
// watched, so it ends when it was last known to exist: another may have had its address since.
func (w *watcher) Replace(items []any, _ string) error {
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	now, present := time.Now(), make(map[key]bool, len(items))
	for _, item := range items {
		l := item.(*listed)
		w.objects[l.key], present[l.key] = l.object, true
		delete(w.removedAt, l.key)
	}
	for k := range w.objects {
		switch _, noticed := w.removedAt[k]; {
		case present[k] || noticed:
		case w.narrowed && k.namespace != w.scope(): // it may still exist
			delete(w.objects, k)
		case w.resource == nodes: // with a guessed time, it would seem to have been lost with its pods on it
			delete(w.objects, k)
		default:
			w.objects[k], w.removedAt[k] = w.objects[k].removed(w.syncedAt), now
		}
	}
	w.syncedAt, w.cluster.changed = now, true
	return nil
}

func (w *watcher) apply(item any, removed bool) error {
	full, err := meta.Accessor(item)
	if err != nil {
		return err
	}
	k, kept := w.keep(full)
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	if removed || kept != w.objects[k] {
		w.noteChange()
	}
	delete(w.removedAt, k)
	if removed {
		now := time.Now()
		kept, w.removedAt[k] = kept.removed(w.currentAt(now)), now
	}
	w.objects[k] = kept
	return nil
}

func (w *watcher) noteChange() {
	if w.resource == pods {
		w.cluster.podsChanged = true
	} else {
		w.cluster.changed = true
	}
}

// keep cuts an object down, and completes it from its stored version. It returns that
// version if nothing has changed, so that a second list does not double the memory.
func (w *watcher) keep(full metav1.Object) (key, object) {
	k, kept := w.cluster.config.keep(full)
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	previous := w.objects[k]
	if _, removed := w.removedAt[k]; removed || previous == nil {
		return k, kept
	}
	kept = kept.following(previous, w.currentAt(time.Now()))
	if reflect.DeepEqual(kept, previous) {
		return k, previous
	}
	return k, kept
}

// forget drops the objects that were removed long enough ago.
func (c *watchedCluster) forget(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.watchers {
		for k, at := range w.removedAt {
			if now.Sub(at) > cluster.KubernetesHistory {
				delete(w.objects, k)
				delete(w.removedAt, k)
				w.noteChange()
			}
		}
	}
}
