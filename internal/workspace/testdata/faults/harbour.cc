// Hangs or dies in the way that its argument names, in namespaces that Rust's library has too.
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <unistd.h>
#include <vector>

#define KEEP __attribute__((noinline))
volatile long sink;
int* volatile nowhere;

namespace core {
struct Berth { KEEP static void moor() { *nowhere = 1; } };
}
namespace alloc {
KEEP void grow() { std::vector<char> cargo(sink + (1L << 46)); sink = reinterpret_cast<long>(cargo.data()); }
}

std::mutex crane, quay;
KEEP void load() { std::lock_guard first(crane); usleep(50000); std::lock_guard second(quay); sink = 1; }
KEEP void unload() { std::lock_guard first(quay); usleep(50000); std::lock_guard second(crane); sink = 2; }
KEEP void await_tide() { std::condition_variable tide; std::unique_lock lock(crane); tide.wait(lock); sink = 3; }

KEEP void term(int), factor(int);
KEEP void sum(int depth) { volatile char room[800]; room[0] = 0; term(depth + 1); sink = room[0]; }
KEEP void term(int depth) { volatile char room[800]; room[0] = 0; factor(depth + 1); sink = room[0]; }
KEEP void factor(int depth) { volatile char room[800]; room[0] = 0; if (depth) sum(depth + 1); sink = room[0]; }

KEEP void leak() { for (int i = 0; i < 3; i++) sink = reinterpret_cast<long>(malloc(24)) & 1; }

// Has a debugger stop the program, as Ctrl-C does.
void interrupt_soon() { if (!fork()) { usleep(300000); kill(getppid(), SIGINT); _exit(0); } }

int main(int, char** argv) {
  auto is = [&](const char* mode) { return !strcmp(argv[1], mode); };
  if (is("moor")) core::Berth::moor();
  if (is("grow")) alloc::grow();
  if (is("cycle")) sum(1);
  if (is("leak")) leak();
  if (is("tide")) { interrupt_soon(); await_tide(); }
  if (is("deadlock")) { interrupt_soon(); std::thread a(load), b(unload); a.join(); b.join(); }
  if (is("killed")) { if (!fork()) { kill(getppid(), SIGSEGV); _exit(0); } for (;;) sink = 4; }
}
