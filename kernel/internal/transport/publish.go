package transport

import "strings"

const maxTopics = 64

// Subscriptions returns the Handler of a publishing socket. The message that
// welcome returns is the first that a peer gets for a new topic.
func Subscriptions(welcome func(topic string) [][]byte) Handler {
	return func(from *Peer, frames [][]byte) {
		if len(frames) != 1 || len(frames[0]) == 0 {
			return
		}
		topic := string(frames[0][1:])
		switch frames[0][0] {
		case 0:
			from.unsubscribe(topic)
		case 1:
			from.subscribe(topic, encode(welcome(topic)))
		}
	}
}

// Publish queues a message for each peer with a topic that starts its first frame.
func (s *Socket) Publish(frames [][]byte) {
	data, subject := encode(frames), string(frames[0])
	s.mu.Lock()
	defer s.mu.Unlock()
	for peer := range s.peers {
		peer.offer(subject, data)
	}
}

func (p *Peer) subscribe(topic string, welcome []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.topics) < maxTopics {
		p.topics[topic] = true
		p.enqueueLocked(welcome)
	}
}

func (p *Peer) unsubscribe(topic string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.topics, topic)
}

func (p *Peer) offer(subject string, data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for topic := range p.topics {
		if strings.HasPrefix(subject, topic) {
			p.enqueueLocked(data)
			return
		}
	}
}
