// Stands in for Android: calls the library, and prints its real fault as debuggerd would.
// It is run as `host BUILD_ID`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

int Java_org_fernway_atlas_MapView_render(void *, void *, bool offline, int zoom);

static const char *build_id;

static void print_registers(const mcontext_t *m) {
  for (int i = 0; i < 30; i++) {
    printf("%s  x%-2d %016llx%s", i % 4 ? "" : "  ", i, m->regs[i], i % 4 == 3 || i == 29 ? "\n" : "");
  }
  printf("    lr  %016llx  sp  %016llx  pc  %016llx  pst %016llx\n\n", m->regs[30], m->sp, m->pc, m->pstate);
}

// Follows frame pointers while they lead into the library.
static int print_library_frames(const mcontext_t *m) {
  Dl_info top, at;
  dladdr((void *)m->pc, &top);
  char *pc = (char *)m->pc;
  int n = 0;
  for (void **fp = (void **)m->regs[29]; dladdr(pc, &at) && at.dli_fbase == top.dli_fbase; fp = fp[0]) {
    printf("      #%02d pc %016lx  /data/app/org.fernway.atlas-1/lib/arm64/libatlas.so", n++, pc - (char *)at.dli_fbase);
    if (at.dli_sname) printf(" (%s+%ld)", at.dli_sname, pc - (char *)at.dli_saddr);
    printf(" (BuildId: %s)\n", build_id);
    pc = (char *)fp[1] - 4;
  }
  return n;
}

static void print_stack(const mcontext_t *m) {
  puts("\nmemory near sp ([stack]):");
  for (unsigned long *at = (unsigned long *)m->sp; at < (unsigned long *)m->sp + 24; at += 2) {
    printf("    %016lx %016lx %016lx  ................\n", (unsigned long)at, at[0], at[1]);
  }
}

static void on_fault(int signal, siginfo_t *info, void *context) {
  const mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
  puts("*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***\n"
       "Build fingerprint: 'acme/heron/heron:14/AB1C.200101.001/1234567:user/release-keys'\n"
       "ABI: 'arm64'\n"
       "Timestamp: 2025-05-19 14:22:08.417+0000\n"
       "Cmdline: org.fernway.atlas\n"
       "pid: 4821, tid: 4860, name: render  >>> org.fernway.atlas <<<");
  printf("signal %d (SIGSEGV), code %d (SEGV_MAPERR), fault addr 0x%016lx\n", signal, info->si_code, (long)info->si_addr);
  print_registers(m);
  puts("backtrace:");
  int n = print_library_frames(m);
  // The system's frames below the library are invented.
  const char *below[] = {
      "0000000000377030  /apex/com.android.art/lib64/libart.so (art_quick_generic_jni_trampoline+144)",
      "00000000003605a4  /apex/com.android.art/lib64/libart.so (art_quick_invoke_stub+612)",
      "00000000004a2c18  /apex/com.android.art/lib64/libart.so (art::Thread::CreateCallback(void*)+1288)",
      "00000000000c9ccc  /apex/com.android.runtime/lib64/bionic/libc.so (__pthread_start(void*)+204)",
      "000000000005db00  /apex/com.android.runtime/lib64/bionic/libc.so (__start_thread+64)",
  };
  for (unsigned i = 0; i < sizeof below / sizeof *below; i++) printf("      #%02d pc %s\n", n++, below[i]);
  print_stack(m);
  fflush(stdout);
  _exit(0);
}

int main(int argc, char **argv) {
  build_id = argv[argc - 1];
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  Java_org_fernway_atlas_MapView_render(NULL, NULL, true, 3);
  return 1; // it did not crash
}
