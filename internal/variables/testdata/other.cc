#include "harbour.h"

harbour::Dock::Dock() : id(1), guest(nullptr) {}
int harbour::Hull::depth() const { return draft + 1; }
