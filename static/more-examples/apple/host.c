// Stands in for iOS: runs the app's code on a small stack, and prints its real fault as a crash report.
// It is run as `host IMAGE ENTRY_OFFSET UUID`.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static const unsigned long image = 0x104a3c000, image_size = 0x8000, stack = 0x16f6e0000, stack_size = 0x80000, guard_size = 0x4000;

static const char *uuid;

static void print_frames(const mcontext_t *m) {
  int n = 0;
  unsigned long *fp = (unsigned long *)m->regs[29];
  for (unsigned long pc = m->pc; pc - image < image_size; pc = fp[1], fp = (unsigned long *)fp[0]) {
    printf("%-3d Fernlog\t0x%016lx %#lx + %lu\n", n++, pc, image, pc - image);
  }
  // The system's frame below the app is invented.
  printf("%-3d dyld\t0x00000001b2c6ad44 0x1b2c65000 + 23876\n", n);
}

static void on_fault(int signal, siginfo_t *info, void *context) {
  const mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
  printf("Hardware Model:      iPhone14,5\n"
         "Process:             Fernlog [903]\n"
         "Identifier:          org.fernway.fernlog\n"
         "Version:             2.4 (118)\n"
         "Code Type:           ARM-64 (Native)\n"
         "Date/Time:           2025-05-19 14:22:08.4170 +0000\n"
         "OS Version:          iPhone OS 17.4 (21E219)\n\n"
         "Exception Type:  EXC_BAD_ACCESS (SIGSEGV)\n"
         "Exception Subtype: KERN_PROTECTION_FAILURE at 0x%016lx\n"
         "Triggered by Thread:  0\n\n"
         "Thread 0 Crashed:\n",
         (unsigned long)info->si_addr);
  print_frames(m);
  printf("\nThread 0 crashed with ARM Thread State (64-bit):\n"
         "    fp: 0x%016llx   lr: 0x%016llx\n    sp: 0x%016llx   pc: 0x%016llx\n\n"
         "Binary Images:\n"
         "%#lx - %#lx Fernlog arm64  <%s> /private/var/containers/Bundle/Application/1/Fernlog.app/Fernlog\n"
         "0x1b2c65000 - 0x1b2cf1fff dyld arm64e  <71846eacee653697bf7d790b6a07dcdb> /usr/lib/dyld\n",
         m->regs[29], m->regs[30], m->sp, m->pc, image, image + image_size - 1, uuid);
  fflush(stdout);
  _exit(0);
}

int main(int argc, char **argv) {
  static char handler_stack[1 << 16];
  uuid = argv[3];
  mmap((void *)image, image_size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, open(argv[1], O_RDONLY), 0);
  mmap((void *)stack, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0);
  mprotect((void *)stack, guard_size, PROT_NONE);
  sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
  ucontext_t app, host;
  getcontext(&app);
  app.uc_stack = (stack_t){.ss_sp = (void *)stack, .ss_size = stack_size};
  app.uc_link = &host;
  makecontext(&app, (void (*)(void))(image + atol(argv[2])), 0);
  swapcontext(&host, &app);
  return 1; // it did not crash
}
