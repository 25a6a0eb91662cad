// Runs each shape of a library until it faults, and prints the fault as a tombstone. It is run as `host LIBRARY BUILD_ID SHAPE...`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

static const char *shape, *build_id;
static sigjmp_buf next_shape;
static int pid = 1000;

#ifdef __aarch64__
enum { step_back = 4 };
#define ABI "arm64"
#define PC(m) (m)->pc
#define SP(m) (m)->sp
static void print_registers(const mcontext_t *m) {
  for (int i = 0; i < 30; i++) printf("%s  x%-2d %016llx%s", i % 4 ? "" : "  ", i, m->regs[i], i % 4 == 3 || i == 29 ? "\n" : "");
  printf("    lr  %016llx  sp  %016llx  pc  %016llx  pst %016llx\n", m->regs[30], m->sp, m->pc, m->pstate);
}
#else
enum { step_back = 1 };
#define ABI "x86_64"
#define PC(m) (m)->gregs[REG_RIP]
#define SP(m) (m)->gregs[REG_RSP]
static void print_registers(const mcontext_t *m) {
  const char *names[] = {"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip"};
  const int order[] = {13, 11, 14, 12, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15, 16};
  for (int i = 0; i < 17; i++) printf("%s  %-3s %016llx%s", i % 4 ? "" : "  ", names[order[i]], m->gregs[order[i]], i % 4 == 3 || i == 16 ? "\n" : "");
}
#endif

static void print_frame(int n, char *pc) {
  Dl_info at;
  if (!dladdr(pc, &at)) {
    printf("      #%02d pc %016lx  <unknown>\n", n, (long)pc);
  } else if (strstr(at.dli_fname, "libshapes")) {
    printf("      #%02d pc %016lx  /data/app/lib/libshapes.so (BuildId: %s)\n", n, pc - (char *)at.dli_fbase, build_id);
  } else {
    printf("      #%02d pc %016lx  /system/lib64/libc.so\n", n, pc - (char *)at.dli_fbase);
  }
}

static void print_backtrace(const mcontext_t *m) {
  char *pc = (char *)PC(m), *frames[16];
  Dl_info at;
  print_frame(0, pc);
  if (!dladdr(pc, &at)) { // the unwinder cannot start from here
#ifdef __aarch64__
    print_frame(1, (char *)m->regs[30] - step_back);
#else
    print_frame(1, *(char **)SP(m) - step_back);
#endif
    return;
  }
  int count = backtrace((void **)frames, 16), i = 0;
  while (i < count && frames[i] != pc) i++;
  for (int n = 1; ++i < count && n < 6; n++) print_frame(n, frames[i] - step_back);
}

static void on_fault(int signal, siginfo_t *info, void *context) {
  const mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
  const char *code = signal == SIGFPE ? "FPE_INTDIV" : info->si_code == SI_KERNEL ? "SI_KERNEL" : "SEGV_MAPERR";
  pid++;
  printf("*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***\nABI: '" ABI "'\n");
  printf("pid: %d, tid: %d, name: %s  >>> host <<<\n", pid, pid, shape);
  printf("signal %d (%s), code %d (%s), fault addr 0x%016lx\n", signal, signal == SIGFPE ? "SIGFPE" : "SIGSEGV", info->si_code, code, (long)info->si_addr);
  print_registers(m);
  puts("\nbacktrace:");
  print_backtrace(m);
  puts("\nmemory near sp ([stack]):");
  for (long *at = (long *)(SP(m) & ~15L) - 16, i = 0; i < 32; i++, at += 2) printf("    %016lx %016lx %016lx  ................\n", (long)at, at[0], at[1]);
  siglongjmp(next_shape, 1);
}

int main(int argc, char **argv) {
  static char stack[1 << 17];
  void *library = dlopen(argv[1], RTLD_NOW), *warm;
  if (!library) return fprintf(stderr, "%s\n", dlerror());
  build_id = argv[2];
  backtrace(&warm, 1); // its first call loads a library
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGFPE, &action, NULL);
  for (volatile int i = 3; i < argc; i++) {
    shape = argv[i];
    if (!sigsetjmp(next_shape, 1)) ((void (*)(void))dlsym(library, shape))();
  }
}
