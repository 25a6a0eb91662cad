#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "shapes.h"

struct size { int width, height; };
struct hull { long id; int draft; struct size size; unsigned sunk : 1, listing : 1; char name[8]; };
struct berth { long number; struct hull *hull, *spare; };
struct ship { long id; struct berth *berth; struct { int count; struct hull *boats[4]; } deck; long *cargo; int (*signal)(int); int crew; const char *flag; };
struct node { int value; struct node *next; struct hull *hull; };
struct slot { long key; struct hull *hull; long age; };
struct locked { long id; pthread_mutex_t mutex; };
union either { struct hull *hull; struct berth *berth; };

static struct hull afloat;
static struct berth empty, full = {1, &afloat, 0};
static struct ship adrift, moored = {1, &empty};
APART void tick(void) { HIDE(0); }

APART int draft_of(struct hull *hull) { return hull->draft; }
SHAPE(parameter) { KEEP(draft_of(NONE(struct hull))); } // hull .draft

APART void set_draft(int draft, struct hull *hull) { hull->draft = draft; }
SHAPE(written) { set_draft(HIDE(3), NONE(struct hull)); tick(); } // hull .draft

APART int plain(int *count) { return *count + 1; }
SHAPE(scalar) { KEEP(plain(NONE(int))); } // count

APART int height_of(struct berth *berth) { return berth->hull->size.height; }
SHAPE(nested_field) { KEEP(height_of(HIDE(&empty))); } // berth->hull .size.height

APART int deep(struct ship *ship) { return ship->berth->hull->draft; }
SHAPE(chain_end) { KEEP(deep(HIDE(&moored))); } // ship->berth->hull .draft
SHAPE(chain_middle) { KEEP(deep(HIDE(&adrift))); } // ship->berth .hull

APART int both(struct berth *berth) { return berth->hull->draft + berth->spare->draft; }
SHAPE(second_of_two) { KEEP(both(HIDE(&full))); } // berth->spare .draft

APART int by_local(struct berth *berth) { struct hull *mine = berth->hull; tick(); return mine->draft; }
SHAPE(local) { KEEP(by_local(HIDE(&empty))); } // mine | berth->hull .draft

APART int after_calls(struct berth *berth) { tick(); tick(); return berth->hull->draft; }
SHAPE(saved_register) { KEEP(after_calls(HIDE(&empty))); } // berth->hull .draft

struct hull *registry;
APART int from_global(void) { return registry->draft; }
SHAPE(global) { KEEP(from_global()); } // registry .draft

static struct berth *current;
APART void choose(struct berth *berth) { current = berth; }
APART long from_static(void) { return current->number; }
SHAPE(file_static) { choose(NONE(struct berth)); KEEP(from_static()); } // current .number

struct ship flagship;
APART long from_global_field(void) { return flagship.berth->number; }
SHAPE(global_field) { KEEP(from_global_field()); } // flagship.berth .number

struct hull *fleet[8];
APART int from_table(int i) { return fleet[i]->draft; }
SHAPE(global_element) { KEEP(from_table(HIDE(3))); } // fleet[i] | fleet[…] .draft

extern struct hull *elsewhere;
APART int from_other_unit(void) { return elsewhere->draft; }
SHAPE(extern_global) { KEEP(from_other_unit()); } // elsewhere .draft

APART int boat(struct ship *ship, int i) { return ship->deck.boats[i]->draft; }
SHAPE(member_element) { KEEP(boat(HIDE(&adrift), HIDE(2))); } // ship->deck.boats[i] | ship->deck.boats[…] .draft

APART int last_boat(struct ship *ship) { return ship->deck.boats[3]->draft; }
SHAPE(fixed_element) { KEEP(last_boat(HIDE(&adrift))); } // ship->deck.boats[3] .draft

APART long load(struct ship *ship, long i) { return ship->cargo[i]; }
SHAPE(null_array) { KEEP(load(HIDE(&adrift), HIDE(5))); } // ship->cargo

APART int in_slot(struct slot *slots, int i) { return slots[i].hull->draft; }
SHAPE(array_of_structs) { static struct slot all[4]; KEEP(in_slot(HIDE(&all[0]), HIDE(2))); } // slots[i].hull | slots[…].hull .draft

APART int indirect(struct hull **out) { return (*out)->draft; }
SHAPE(double_pointer) { KEEP(indirect(HIDE(&registry))); } // *out .draft

APART struct hull *lookup(int id) { return HIDE(id) ? 0 : HIDE(&afloat); }
APART int looked_up(int id) { return lookup(id)->draft; }
SHAPE(call_result) { KEEP(looked_up(HIDE(7))); } // lookup(…) .draft

APART static struct berth *berth_of(int id) { return HIDE(id) ? HIDE(&empty) : 0; }
APART int through_result(int id) { return berth_of(id)->hull->draft; }
SHAPE(field_of_result) { KEEP(through_result(HIDE(7))); } // berth_of(…)->hull .draft

APART int first_letter(void) { return getenv("NO_SUCH_VARIABLE")[0]; }
SHAPE(library_result) { KEEP(first_letter()); } // getenv(…)

APART int sum(struct node *node, int n) { int total = 0; while (n--) { total += node->value; node = node->next; } return total; }
SHAPE(list_walk) { static struct node b, a = {1, &b}; KEEP(sum(HIDE(&a), HIDE(5))); } // node

APART int drafts(struct node *head) { int total = 0; for (struct node *n = head; n; n = n->next) total += n->hull->draft; return total; }
SHAPE(field_in_loop) { static struct node b, a = {1, &b, &afloat}; KEEP(drafts(HIDE(&a))); } // n->hull .draft

APART long weigh(long *cargo, int n) { long total = 0; for (int i = 0; i < n; i++) { total += cargo[i]; tick(); } return total; }
SHAPE(array_walk) { KEEP(weigh(NONE(long), HIDE(3))); } // cargo

APART int either_way(struct berth *berth, int spare) { struct hull *chosen = spare ? berth->spare : berth->hull; return chosen->draft; }
SHAPE(chosen_local) { KEEP(either_way(HIDE(&full), HIDE(1))); } // chosen .draft

APART int one_of(struct berth *a, struct berth *b, int first) { if (first) { tick(); return a->hull->draft; } tick(); tick(); return b->hull->draft; }
SHAPE(merged_tails) { KEEP(one_of(HIDE(&full), HIDE(&empty), HIDE(0))); } // b->hull .draft

APART int by_case(struct berth *berth, int kind) {
  switch (kind) {
  case 0: tick(); return 3;
  case 1: return berth->hull->size.width;
  case 2: berth->number++; return 9;
  case 3: tick(); return berth->spare->draft;
  case 4: return HIDE(kind) * 7;
  case 5: tick(); tick(); return 1;
  case 6: berth->number--; tick(); return 2;
  case 7: return HIDE(kind) - 9;
  }
  return 0;
}
SHAPE(in_switch) { KEEP(by_case(HIDE(&full), HIDE(3))); } // berth->spare .draft

APART int fall(struct berth *berth, struct hull *hull, int kind) {
  switch (kind) {
  case 0: tick(); return 3;
  case 1: hull = berth->hull; // falls through
  case 2: return hull->draft;
  case 3: tick(); return 5;
  case 4: return HIDE(kind) * 7;
  case 5: tick(); tick(); return 1;
  case 6: berth->number--; tick(); return 2;
  }
  return 0;
}
SHAPE(into_a_case) { KEEP(fall(HIDE(&full), NONE(struct hull), HIDE(2))); } // hull .draft

APART int cast(void *context) { struct berth *berth = context; return berth->hull->draft; }
SHAPE(void_pointer) { KEEP(cast(HIDE(&empty))); } // berth->hull .draft

APART void fetch(struct hull **out) { *out = NONE(struct hull); }
APART int fetched(struct hull *known) { struct hull *found = known; fetch(&found); return found->draft; }
SHAPE(out_parameter) { KEEP(fetched(HIDE(&afloat))); } // found .draft

APART void fill(struct berth *berth) { berth->hull = NONE(struct hull); }
APART int on_stack(struct hull *known) { struct berth berth = {1, known, known}; fill(&berth); return berth.hull->draft; }
SHAPE(struct_on_stack) { KEEP(on_stack(HIDE(&afloat))); } // berth.hull .draft

APART int ninth(long a, long b, long c, long d, long e, long f, long g, long h, struct hull *last) { return a + b + c + d + e + f + g + h + last->draft; }
SHAPE(stack_argument) { long n = HIDE(1L); KEEP(ninth(n, n, n, n, n, n, n, n, NONE(struct hull))); } // last .draft

static inline int width_of(struct hull *inner) { return inner->size.width; }
APART int inlines(struct berth *berth) { return width_of(berth->hull) * 3; }
SHAPE(inlined) { KEEP(inlines(HIDE(&empty))); } // inner | berth->hull .size.width

APART void sink(struct berth *berth) { berth->hull->listing = 1; }
SHAPE(bit_field) { sink(HIDE(&empty)); tick(); } // berth->hull .listing

APART int in_union(union either *u) { return u->berth->number; }
SHAPE(union_member) { static union either u; KEEP(in_union(HIDE(&u))); } // u->berth .number

APART void append(char *out, char c) { *out++ = c; *out = 0; }
SHAPE(incremented) { append(NONE(char), HIDE('x')); tick(); } // out

APART long flag_length(struct ship *ship) { return strlen(ship->flag) + 1; }
SHAPE(passed_to_strlen) { KEEP(flag_length(HIDE(&adrift))); } // ship->flag

APART int lock(struct locked *owner) { return pthread_mutex_lock(&owner->mutex) + 1; }
SHAPE(passed_to_lock) { KEEP(lock(NONE(struct locked))); } // owner

APART int hail(struct ship *ship) { return ship->signal(3) + 1; }
SHAPE(other_null_function) { KEEP(hail(HIDE(&adrift))); } // ship->signal

APART int hail_last(struct ship *ship) { return ship->signal(3); }
SHAPE(other_null_tail_call) { KEEP(hail_last(HIDE(&adrift))); } // ship->signal

SHAPE(other_wild) { static struct berth berth = {1, (struct hull *)0x5000dead0000}; KEEP(height_of(HIDE(&berth))); } // berth->hull .size.height

#ifdef __x86_64__
SHAPE(other_poisoned) { static struct berth berth = {1, (struct hull *)0xdededededededed0}; KEEP(height_of(HIDE(&berth))); } // berth->hull .size.height

APART int share(struct ship *ship, int gold) { return gold / ship->crew; }
SHAPE(other_zero_field) { KEEP(share(HIDE(&adrift), HIDE(9))); } // ship->crew

APART long ratio(long a, long parts) { return a % parts; }
SHAPE(other_zero_parameter) { KEEP(ratio(HIDE(9L), HIDE(0L))); } // parts
#endif
