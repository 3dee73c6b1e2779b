package frontend

import "encoding/json"

// A Comm is a channel to an object in the client, such as a slider.
type Comm struct {
	ID, Target string
	// Data and Metadata go with the message that opens it.
	Data, Metadata map[string]any
	// Receive takes the data of a client's message. It is called between cells, one message at a time.
	Receive func(data json.RawMessage, turn Turn)
}

// A Turn is what a Comm can do while it handles a message.
type Turn interface {
	// Send sends data to the end of a comm in every client.
	Send(id string, data map[string]any)
	// Close closes comms. Unlike the rest, it may be called after the turn.
	Close(ids ...string)
	// Run calls f as a cell is run: it can be interrupted, and a panic is an
	// error. What f prints goes to the cell that opened the comm.
	Run(f func()) error
	// Update replaces the output that was shown under id.
	Update(b Bundle, id string)
	// FromOwner reports whether the message is from the client that ran the
	// comm's cell. Only that one knows the ids of the cell's outputs.
	FromOwner() bool
}
