// A shape is a function that faults. The comment on its line lists each true name of the culprit, and after "." the field that is accessed.
#ifdef __cplusplus
#define SHAPE(name) extern "C" void name()
#else
#define SHAPE(name) void name(void)
#endif

// The optimizer must not see that a pointer is null, or what a call does.
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define HIDE(value) ({ __typeof__(value) hidden = (value); __asm__ volatile("" : "+r"(hidden) : : "memory"); hidden; })
#define KEEP(value) ({ long kept = (long)(value); __asm__ volatile("" : : "r"(kept)); })
#define NONE(type) HIDE((type *)0)
