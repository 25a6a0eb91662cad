package diagnose

import "epitaph/internal/arch"

// For a signal that a process sent, siginfo has the sender's pid, and above that its uid, where it
// has the address for a fault. glog and the sanitizers print that as an address, and omit the code that tells them apart.

// sending is how sure it is that a fault address is a sender's ids.
type sending int

const (
	notSent sending = iota
	likelySent
	surelySent
)

const (
	maxPID = 1 << 22
	// minPID tells a pid from a field's offset, though in a container it may be as small.
	minPID = 256
	// nearPID is how far from a process's own pid those of its parent and children mostly are.
	nearPID = 1024
	// The uids of people. Smaller numbers are what overwrites half a pointer, and larger ones begin real addresses.
	minUID, maxUID = 500, 0x5000
)

func (s *scene) sender() sending {
	address, own := s.crash.FaultAddress.Value, uint64(s.crash.PID)
	uid, pid := address>>32, uint64(uint32(address))
	switch {
	case pid == 0 || pid >= maxPID || uid == 0 && pid < minPID:
		return notSent
	case pid == own && (s.site == nil || !s.site.Kind.IsOwn()), uid < maxUID && (uid > 0 || pid >= arch.PageSize) && s.isWaiting():
		return surelySent
	case s.explainsAddress():
		return notSent
	case uid >= minUID && uid < maxUID:
		return likelySent
	case uid > 0 || pid < arch.PageSize:
		return notSent
	// A field's offset is aligned, and a log with registers would show the pointer.
	case own != 0 && distance(pid, own) <= nearPID, pid%8 != 0 && s.crash.Unwinder.ZeroPC:
		return likelySent
	}
	return notSent
}

// explainsAddress reports whether the registers show the instruction at the pc to have used the fault address.
func (s *scene) explainsAddress() bool {
	a, known := s.faultingAccess()
	return known && a.address.Valid && distance(a.address.Value, s.crash.FaultAddress.Value) <= operandSpan
}
