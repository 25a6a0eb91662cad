// The example's app. Its bug: a note that was filed under its own child makes a cycle.
namespace fernlog {

struct Note {
  const Note *child;
  char title[3900];

  int height() const;
  int height_below() const { return child ? child->height() : 0; } // crash 2
};

[[gnu::noinline]] int wrap(char *lines, const char *title) {
  int count = 0;
  while (*title) count += (*lines++ = *title++) == '\n';
  return count + 1;
}

[[gnu::noinline]] int Note::height() const { // crash 1
  char lines[sizeof title];
  int own = wrap(lines, title);
  return own + height_below(); // crash 3
}

} // namespace fernlog

int main() {
  fernlog::Note *trip = (fernlog::Note *)__builtin_alloca(sizeof *trip);
  trip->child = trip;
  trip->title[0] = 0;
  return trip->height() > 40; // crash 4
}
