#include <memory>
#include <vector>

#include "harbour.h"
#include "shapes.h"

namespace harbour {

struct Berth { long number = 0; Hull *hull = nullptr; };
struct Named { long tag = 0; };
struct Moored { long since = 0; Berth *berth = nullptr; };
struct Sail { virtual ~Sail() {} virtual int area() { return 1; } virtual Hull *owner() { return NONE(Hull); } int reefs = 0; };
struct Keel { long length = 0; APART long measure() const { return length; } };

struct Ship : Named, Moored {
  Sail *sail = nullptr;
  std::unique_ptr<Berth> owned;
  std::shared_ptr<Hull> shared;
  std::vector<Hull *> boats;
  std::vector<long> cargo;
  Keel keel;
  static Hull *model;

  APART int draft() const { return berth->hull->draft; }
  APART int by_method() const { return berth->hull->depth() * 2; }
  APART int by_inlined_method() const { return berth->hull->inline_depth() * 2; }
  APART int sail_area() { return sail->area() + 1; }
  APART int sail_owner() { return sail->owner()->draft; }
  APART long owned_number() const { return owned->number; }
  APART int owned_draft() const { return owned->hull->draft; }
  APART int shared_draft() const { return shared->draft; }
  APART int starred() const { return (*shared).draft; }
  APART int boat(size_t i) const { return boats[i]->draft; }
  APART long first_cargo() const { return cargo[0]; }
  APART int all_boats() const { int total = 0; for (Hull *boat : boats) total += boat->draft; return total; }
  APART int captured() { auto read = [this](int n) APART { return berth->hull->draft + n; }; return read(HIDE(1)) + 1; }
  APART Hull *find(int) { return NONE(Hull); }
  APART int found() { return find(HIDE(3))->draft; }
};
Hull *Ship::model;

APART void tick() { HIDE(0); }
Berth empty;
APART Ship *adrift() { return new Ship; }
APART Ship *moored() { Ship *ship = adrift(); ship->berth = &empty; return ship; }

SHAPE(member_chain) { KEEP(moored()->draft()); } // this->berth->hull .draft
SHAPE(base_class) { KEEP(adrift()->draft()); } // this->berth .hull
SHAPE(null_this) { KEEP(NONE(Ship)->draft()); } // this .berth
SHAPE(this_of_callee) { KEEP(moored()->by_method()); } // this .draft
SHAPE(this_inlined) { KEEP(moored()->by_inlined_method()); } // this | this->berth->hull .draft
SHAPE(this_of_member) { KEEP(NONE(Ship)->keel.measure()); } // this .length
SHAPE(virtual_call) { KEEP(adrift()->sail_area()); } // this->sail
SHAPE(virtual_result) { Ship *ship = adrift(); ship->sail = new Sail; KEEP(ship->sail_owner()); } // this->sail->owner(…) .draft
SHAPE(unique_pointer) { KEEP(adrift()->owned_number()); } // this->owned .number
SHAPE(past_unique_pointer) { Ship *ship = adrift(); ship->owned.reset(new Berth); KEEP(ship->owned_draft()); } // this->owned->hull .draft
SHAPE(shared_pointer) { KEEP(adrift()->shared_draft()); } // this->shared .draft
SHAPE(starred_pointer) { KEEP(adrift()->starred()); } // this->shared .draft
SHAPE(vector_element) { Ship *ship = adrift(); ship->boats.resize(3); KEEP(ship->boat(HIDE(1))); } // this->boats[i] | this->boats[…] .draft
SHAPE(empty_vector) { KEEP(adrift()->first_cargo()); } // this->cargo
SHAPE(range_loop) { Ship *ship = adrift(); ship->boats.resize(3); KEEP(ship->all_boats()); } // boat .draft
SHAPE(captured_this) { KEEP(moored()->captured()); } // this->berth->hull .draft
SHAPE(method_result) { KEEP(adrift()->found()); } // find(…) .draft

APART int by_reference(const Berth &berth) { return berth.hull->draft; }
SHAPE(reference) { KEEP(by_reference(*HIDE(&empty))); } // berth.hull .draft

APART int null_referent(const Hull &hull) { return hull.draft; }
SHAPE(null_reference) { KEEP(null_referent(*NONE(Hull))); } // hull .draft

APART int by_smart_reference(const std::unique_ptr<Hull> &hull) { return hull->draft; }
SHAPE(smart_reference) { std::unique_ptr<Hull> none; KEEP(by_smart_reference(*HIDE(&none))); } // hull .draft

APART void take(std::unique_ptr<Hull>) { tick(); }
APART void give_up(std::unique_ptr<Hull> &hull) { take(std::move(hull)); }
APART int moved() { std::unique_ptr<Hull> mine(new Hull); give_up(mine); return mine->draft; }
SHAPE(moved_from) { KEEP(moved()); } // mine .draft

APART int in_lambda(Hull *hull) { auto read = [hull](int n) APART { return hull->draft + n; }; return (*HIDE(&read))(HIDE(1)) + 1; }
SHAPE(captured_local) { KEEP(in_lambda(NONE(Hull))); } // hull .draft

APART int of_model() { return Ship::model->draft; }
SHAPE(static_member) { KEEP(of_model()); } // model | Ship::model | harbour::Ship::model .draft

APART int docked(Dock *dock) { return dock->guest->draft; }
SHAPE(class_of_other_unit) { KEEP(docked(new Dock)); } // dock->guest .draft

APART size_t count_boats(Ship *ship) { return ship->boats.size() + 1; }
SHAPE(inside_the_library) { KEEP(count_boats(NONE(Ship))); } // ship .boats

APART void fail() { throw 1; }
APART int caught(Berth *berth) { try { fail(); } catch (int) { tick(); } return berth->hull->draft; }
SHAPE(after_catch) { KEEP(caught(HIDE(&empty))); } // berth->hull .draft

template <typename T> APART int generic(T *item) { return item->hull->draft; }
SHAPE(in_template) { KEEP(generic(HIDE(&empty))); } // item->hull .draft

SHAPE(other_null_vtable) { static long zeros[4]; Ship *ship = adrift(); ship->sail = (Sail *)zeros; KEEP(ship->sail_area()); } // this->sail
SHAPE(other_null_method) { static long zeros[4], *object = zeros; Ship *ship = adrift(); ship->sail = (Sail *)&object; KEEP(ship->sail_area()); } // this->sail->area

} // namespace harbour
