// Crashes below several frames whose variables are of many types.
#include <memory>
#include <string>
#include <vector>

#include "shapes.h"

enum Tide { Low = -1, Slack, High = 7 };
enum class Flag : unsigned char { Red, Blue = 200 };
struct Point { int x; short y; };
struct Box { Point low, high; };
struct Deep { Box box; unsigned wet : 1; int heel : 5; const char *name; };
struct Base { long tag = 11; };
struct Ship : Base { double speed = 2.5; Point at{3, -4}; APART int sail(int knots); };

APART void tick() { HIDE(0); }
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

static inline __attribute__((always_inline)) int inner(int *pointer, int doubled) {
  int constant = -42;
  return *pointer + doubled + constant;
}

APART int fault(int *nothing, int count, float ratio, double weight, Point point) {
  int result = inner(nothing, count * 2);
  return result + ratio * weight + point.x * point.y;
}

APART int passes(int dead, long alive, const std::string &title) {
  int result = fault(NONE(int), HIDE(21), HIDE(3) / 2.0f, HIDE(1) / -8.0, {HIDE(5), (short)HIDE(-6)});
  USE(&title);
  return result + alive;
}

int Ship::sail(int knots) {
  signed char small = -5;
  char letter = 'k';
  unsigned long long huge = HIDE(~0ULL);
  bool yes = HIDE(true);
  Tide tide = HIDE(Low);
  Flag flag = HIDE(Flag::Blue);
  float half = 0.1f;
  long double wide = 1.25L;
  __int128 vast = -((__int128)1 << 100);
  const char *bird = HIDE(&"kestrel"[0]);
  char buffer[16] = "petrel";
  int grid[2][2] = {{1, 2}, {3, 4}};
  std::string brief = "tern", lengthy = "a wandering albatross, far from land";
  std::vector<int> numbers{7, 8, 9};
  std::unique_ptr<Point> owned(new Point{8, 9});
  Deep deep{{{1, 2}, {3, 4}}, 1, -3, "gull"};
  void (*callback)() = HIDE(&tick);
  static int calls = 4;
  calls++;
  USE(&small); USE(&letter); USE(&half); USE(&wide); USE(&vast); USE(buffer); USE(grid); USE(&deep); USE(&numbers); USE(&owned); USE(&brief); USE(&calls);
  int result = 0;
  for (int round = HIDE(3); round < 9; round++) result += passes(99, knots + round, lengthy);
  USE(huge); USE(yes); USE(tide); USE(flag); USE(bird); USE(callback); USE(this);
  return result;
}

int main(int argc, char **) {
  Ship ship;
  return ship.sail(argc + 11) + 1;
}
