package regions

import "testing"

func TestEveryWordThatIsAddedIsVisited(t *testing.T) {
	memory := make([]float64, 30*chunkCount)
	var l List
	for start := 0; start < len(memory); start += 10 {
		l.Add(memory[start:][:4])
		l.Add(memory[start:][:10])
		l.Add(nil)
	}
	for xs := range l.All() {
		for i := range xs {
			xs[i] = 1
		}
	}
	for i, visited := range memory {
		if visited == 0 {
			t.Fatalf("word %d was not visited", i)
		}
	}
}

func TestBuffersThatAreUsedInTurnAreNotListedEachTime(t *testing.T) {
	memory := make([]float64, 2048)
	var l List
	added := 0
	for turn := range 100000 {
		if l.Add(memory[turn%2*1024:][:1024]) {
			added++
		}
	}
	if added > 2*few {
		t.Errorf("two buffers were listed %d times", added)
	}
}
