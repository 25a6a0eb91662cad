// The example's program. Its bug: a window narrower than one tile has no columns.
namespace mosaic {

struct Grid {
  int width, tile;

  int columns() const { return width / tile; }
  int rows(int photos) const {
    return (photos + columns() - 1) / columns(); // crash 1
  }
  [[gnu::noinline]] int height(int photos) const {
    return rows(photos) * tile; // crash 2
  }
};

class Window {
public:
  [[gnu::noinline]] void resize(int width) {
    grid_.width = width;
    scroll_range_ = grid_.height(photos_); // crash 3
  }

private:
  Grid grid_{800, 160};
  int photos_ = 42;
  int scroll_range_ = 0;
};

} // namespace mosaic

int main() {
  mosaic::Window window;
  window.resize(120); // crash 4
  return 0;
}
