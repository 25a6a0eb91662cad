// The comment after a shape lists each true name of the culprit, and after "." the field that is accessed.
#![allow(dead_code, static_mut_refs)]
use std::hint::black_box;
use std::ptr::{null, null_mut, NonNull};

#[repr(C)]
pub struct Hull { id: i64, draft: i32 }
pub struct Berth { number: i64, hull: *mut Hull }
pub struct Ship { berth: Box<Berth>, spare: *const Berth, boats: [*const Hull; 4], pair: (i64, *const Hull), keel: NonNull<Berth> }

macro_rules! shape { ($name:ident, $body:expr) => { #[no_mangle] pub unsafe extern "C" fn $name() { black_box($body); } }; }

fn berth() -> Berth { Berth { number: 1, hull: null_mut() } }
fn ship() -> Ship { Ship { berth: Box::new(berth()), spare: null(), boats: [null(); 4], pair: (1, null()), keel: NonNull::dangling() } }

#[inline(never)] pub unsafe fn draft_of(hull: *const Hull) -> i32 { (*hull).draft }
shape!(parameter, draft_of(black_box(null()))); // hull .draft

#[inline(never)] pub unsafe fn set_draft(hull: *mut Hull, draft: i32) { (*hull).draft = draft }
shape!(written, set_draft(black_box(null_mut()), black_box(3))); // hull .draft

#[inline(never)] pub unsafe fn plain(count: *const i32) -> i32 { (*count).wrapping_add(1) }
shape!(scalar, plain(black_box(null()))); // count

#[inline(never)] pub unsafe fn by_reference(berth: &Berth) -> i32 { black_box(berth); (*berth.hull).draft }
shape!(reference, by_reference(black_box(&berth()))); // berth.hull .draft

#[inline(never)] pub unsafe fn by_pointer(berth: *const Berth) -> i32 { (*(*berth).hull).draft }
shape!(raw_chain, by_pointer(black_box(&berth()))); // (*berth).hull .draft

#[inline(never)] pub unsafe fn by_local(berth: &Berth) -> i32 { let mine = black_box(berth).hull; black_box(0); (*mine).draft }
shape!(local, by_local(black_box(&berth()))); // mine | berth.hull .draft

#[inline(never)] pub unsafe fn by_read(hull: *const i64) -> i64 { hull.read().wrapping_add(1) }
shape!(read_method, by_read(black_box(null()))); // hull

impl Ship {
    #[inline(never)] pub unsafe fn draft(&self) -> i32 { black_box(self); (*self.berth.hull).draft }
    #[inline(never)] pub unsafe fn spare_number(&self) -> i64 { black_box(self); (*self.spare).number }
    #[inline(never)] pub unsafe fn boat(&self, i: usize) -> i32 { (*self.boats[i]).draft }
    #[inline(never)] pub unsafe fn paired(&self) -> i32 { black_box(self); (*self.pair.1).draft }
}
shape!(through_box, black_box(&ship()).draft()); // self.berth.hull .draft
shape!(own_field, black_box(&ship()).spare_number()); // self.spare .number
shape!(element, black_box(&ship()).boat(black_box(2))); // self.boats[i] | self.boats[…] .draft
shape!(tuple, black_box(&ship()).paired()); // self.pair.1 .draft

static mut REGISTRY: *mut Hull = null_mut();
#[inline(never)] pub unsafe fn from_global() -> i32 { black_box(&mut REGISTRY); (*REGISTRY).draft }
shape!(global, from_global()); // REGISTRY .draft

#[inline(never)] pub fn lookup(id: i32) -> *const Hull { black_box(id); black_box(null()) }
#[inline(never)] pub unsafe fn looked_up(id: i32) -> i32 { (*lookup(id)).draft }
shape!(call_result, looked_up(black_box(7))); // lookup(…) .draft
