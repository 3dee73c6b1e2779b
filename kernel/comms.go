package kernel

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"sync"

	"github.com/nabla-go/nabla/internal/base/textfile"
	"github.com/nabla-go/nabla/internal/jupyter/flood"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/show/widget"
	"github.com/nabla-go/nabla/kernel/internal/batch"
)

// maxComms bounds what old widgets keep alive, for clients that do not say when they have dropped one.
const maxComms = 3000

// A comm is open, and belongs to the cell that showed it.
type comm struct {
	frontend.Comm
	cell *output
}

// comms holds the open comms, oldest first.
type comms struct {
	mu   sync.Mutex
	open []*comm
}

// add returns the comm that had to make room, or nil.
func (cs *comms) add(c *comm) (evicted *comm) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.open = append(cs.open, c); len(cs.open) > maxComms {
		evicted, cs.open = cs.open[0], slices.Delete(cs.open, 0, 1)
	}
	return evicted
}

// remove returns the comms that it took out.
func (cs *comms) remove(isGone func(*comm) bool) (gone []*comm) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.open = slices.DeleteFunc(cs.open, func(c *comm) bool {
		if !isGone(c) {
			return false
		}
		gone = append(gone, c)
		return true
	})
	return gone
}

func (cs *comms) all() []*comm {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.Clone(cs.open)
}

// Display opens the comms that b refers to, and then shows it.
func (o *output) Display(b frontend.Bundle, id string) {
	s := o.server
	for _, c := range b.Comms {
		if evicted := s.comms.add(&comm{c, o}); evicted != nil {
			s.closeComm(o.request, evicted.ID)
		}
		s.publishWith(o.request, "comm_open", c.Metadata, object{"comm_id": c.ID, "target_name": c.Target, "data": c.Data})
	}
	o.Queue.Display(b, id)
}

// Clear also closes the comms that the cell has shown.
func (o *output) Clear(wait bool) {
	o.server.closeComms(o.request, func(c *comm) bool { return c.cell == o })
	o.Queue.Clear(wait)
}

// closeComms lets go of some comms, and so of all that their functions have captured.
func (s *server) closeComms(r *request, isGone func(*comm) bool) {
	for _, c := range s.comms.remove(isGone) {
		s.closeComm(r, c.ID)
	}
}

// cellIDs is what JupyterLab tells with a request to execute.
type cellIDs struct {
	Own     string   `json:"cellId"`
	Deleted []string `json:"deletedCells"`
}

func cellsOf(r *request) (ids cellIDs) {
	_ = json.Unmarshal(r.Metadata, &ids) // other clients tell nothing
	return ids
}

// closeReplacedComms closes the comms of the cell that r runs again, and of cells that were deleted.
func (s *server) closeReplacedComms(r *request) {
	ids := cellsOf(r)
	s.closeComms(r, func(c *comm) bool {
		id := c.cell.id
		return id != "" && (id == ids.Own || slices.Contains(ids.Deleted, id))
	})
}

// adoptSavedWidgets opens a stand-in for each widget in the notebook's file that this kernel does not have.
func (s *server) adoptSavedWidgets(r *request) {
	const largest = 256 << 20
	notebook, err := textfile.Read(os.Getenv("JPY_SESSION_NAME"), largest)
	if err != nil {
		return // a console has no notebook
	}
	open := s.comms.all()
	cell := s.newOutput(r, false)
	for _, c := range widget.StandIns(notebook) {
		isOpen := slices.ContainsFunc(open, func(o *comm) bool { return o.ID == c.ID })
		if !isOpen && len(open) < maxComms {
			open = append(open, &comm{c, cell})
			s.comms.add(open[len(open)-1])
		}
	}
}

func (s *server) closeComm(r *request, id string) {
	s.publish(r, "comm_close", object{"comm_id": id, "data": object{}})
}

func (s *server) answerComm(ctx context.Context, r *request) (object, error) {
	var asked struct {
		ID     string          `json:"comm_id"`
		Target string          `json:"target_name"`
		Data   json.RawMessage `json:"data"`
	}
	if err := r.parse(&asked); err != nil {
		return nil, err
	}
	if r.Type == "comm_info_request" && asked.Target == widget.Target {
		s.adoptSavedWidgets(r)
	}
	open := s.comms.all()
	switch r.Type {
	case "comm_info_request":
		listed := object{}
		for _, c := range open {
			if asked.Target == "" || asked.Target == c.Target {
				listed[c.ID] = object{"target_name": c.Target}
			}
		}
		return object{"status": "ok", "comms": listed}, nil
	case "comm_open":
		// The kernel has no targets, and a client that hears nothing waits for seconds.
		s.closeComm(r, asked.ID)
	case "comm_close":
		s.comms.remove(func(c *comm) bool { return c.ID == asked.ID })
	case "comm_msg":
		if i := slices.IndexFunc(open, func(c *comm) bool { return c.ID == asked.ID }); i >= 0 {
			t := &turn{output: open[i].cell, ctx: ctx, message: r, updates: s.newQueue(r)}
			defer t.updates.Drain(ctx)
			open[i].Receive(asked.Data, t)
		}
	}
	return nil, nil
}

// A turn answers one message to a comm. Its outputs join those of the comm's
// cell, but for updates, which find their place by id.
type turn struct {
	*output
	ctx     context.Context
	message *request
	updates *batch.Queue
}

func (t *turn) Send(id string, data object) {
	t.server.publish(t.message, "comm_msg", object{"comm_id": id, "data": data})
}

func (t *turn) Close(ids ...string) {
	t.server.closeComms(t.message, func(c *comm) bool { return slices.Contains(ids, c.ID) })
}

func (t *turn) Run(f func()) error {
	defer t.Drain(t.ctx)
	_, err := t.server.run(t.ctx, frontend.Cell{Call: f}, flood.Limit(t))
	return err
}

func (t *turn) Update(b frontend.Bundle, id string) { t.updates.Update(b, id) }

func (t *turn) FromOwner() bool { return t.message.Session == t.request.Session }
