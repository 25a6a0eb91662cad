// Stands in for Windows: runs the program's code, and prints its real fault as WinDbg would.
// It is run as `host IMAGE ENTRY_OFFSET PDB_GUID`. The image's sections lie in the file as they do in memory.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static const unsigned long image = 0x7ff6c2a40000, image_size = 0x4000, stack = 0x5c7e3f0000, stack_size = 0x10000;

// The system's frames below the program are invented.
static const unsigned long thread_init = 0x7ffb8c415d24, thread_start = 0x7ffb8d6e1b71;

static const char *guid;

static void print_row(int n, unsigned long sp, unsigned long returns_to) {
  printf("%02x %08lx`%08lx %08lx`%08lx     ", n, sp >> 32, sp & 0xffffffff, returns_to >> 32, returns_to & 0xffffffff);
}

// The stack is new, so each word of it that points into the image is a return address.
static void print_frames(unsigned long pc, unsigned long *sp) {
  int n = 0;
  for (unsigned long *at = sp; pc != thread_init; at++) {
    if (*at - image >= image_size && *at != thread_init) continue;
    print_row(n++, (unsigned long)sp, *at);
    printf("mosaic+%#lx\n", pc - image);
    pc = *at, sp = at + 1;
  }
  print_row(n++, (unsigned long)sp, thread_start);
  puts("KERNEL32!BaseThreadInitThunk+0x14");
  print_row(n, (unsigned long)(sp + 6), 0);
  puts("ntdll!RtlUserThreadStart+0x21");
}

static void on_fault(int signal, siginfo_t *info, void *context) {
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  puts("(1a2c.3f4): Integer divide-by-zero - code c0000094 (first/second chance not available)\n"
       "0:000> kn\n"
       " # Child-SP          RetAddr               Call Site");
  print_frames(registers[REG_RIP], (unsigned long *)registers[REG_RSP]);
  printf("0:000> lmv m mosaic\n"
         "start             end                 module name\n"
         "00007ff6`c2a40000 00007ff6`c2a44000   mosaic     (pdb symbols)          c:\\sym\\mosaic.pdb\\%s1\\mosaic.pdb\n"
         "    Image name: mosaic.exe\n",
         guid);
  fflush(stdout);
  _exit(0);
}

int main(int argc, char **argv) {
  guid = argv[3];
  mmap((void *)image, image_size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, open(argv[1], O_RDONLY), 0);
  mmap((void *)stack, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0);
  sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  __asm__ volatile("mov %0, %%rsp; push %1; jmp *%2" : : "r"(stack + stack_size - 0x100), "r"(thread_init), "r"(image + strtol(argv[2], NULL, 0)));
}
