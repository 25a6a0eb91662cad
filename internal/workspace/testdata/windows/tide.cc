// A DLL that crashes in the way that it is asked to. A comment that starts with "at" marks the line of a frame.
#include <stdexcept>
#include <windows.h>

#define KEPT __attribute__((noinline))

namespace tide {

struct Gauge {
  long pad[3];
  volatile int level;
  int read() const { return level; }  // at null 0
};

volatile int sink, zero;
Gauge *volatile missing;

KEPT int sample(const Gauge *gauge, int scale) {
  sink = gauge->read();  // at null 1
  return scale + sink;
}

KEPT int buffered(int size) {
  volatile char *scratch = static_cast<char *>(__builtin_alloca(size));
  scratch[0] = 1;
  return sample(missing, size) + scratch[0];  // at null 2
}

KEPT void scribble() {
  *reinterpret_cast<volatile int *>(0x7ff000001230) = 1;  // at write 0
}

KEPT int share(int total) {
  return total / zero;  // at divide 0
}

KEPT void widen() {
  asm volatile("vp2intersectd %zmm1, %zmm2, %k2; ud2");  // at illegal 0
}

KEPT int descend(int depth) {
  volatile char frame[600];
  frame[0] = depth;
  return descend(depth + 1) + frame[0];
}

KEPT void refuse() {
  throw std::runtime_error("no tide table");  // at throw 0
}

}  // namespace tide

extern "C" __declspec(dllexport) int tide_run(char how) {
  switch (how) {
    case 'n': tide::sink = tide::buffered(how); break;  // at null 3
    case 'w': tide::scribble(); break;  // at write 1
    case 'd': tide::sink = tide::share(how); break;  // at divide 1
    case 'i': tide::widen(); break;  // at illegal 1
    case 'o': tide::sink = tide::descend(0); break;
    case 't': tide::refuse(); break;  // at throw 1
  }
  return tide::sink;
}
