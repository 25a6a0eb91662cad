namespace harbour {

struct Hull {
  long id = 0;
  int draft = 0;
  int depth() const;
  int inline_depth() const { return draft + 1; }
};

// Its constructor is in another unit, so Clang describes it only there.
struct Dock {
  Dock();
  long id;
  Hull *guest;
};

} // namespace harbour
