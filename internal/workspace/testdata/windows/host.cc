// Loads tide.dll, and has another thread write a minidump when that crashes. With a second argument it leaves the crash to winedbg.
#include <windows.h>

#include <dbghelp.h>

extern "C" __declspec(dllimport) int tide_run(char how);

static MINIDUMP_EXCEPTION_INFORMATION fault;
static HANDLE faulted;

static DWORD WINAPI writeDump(void *) {
  WaitForSingleObject(faulted, INFINITE);
  HANDLE file = CreateFileA("crash.dmp", GENERIC_WRITE, 0, nullptr, CREATE_ALWAYS, 0, nullptr);
  MiniDumpWriteDump(GetCurrentProcess(), GetCurrentProcessId(), file, MiniDumpNormal, &fault, nullptr, nullptr);
  CloseHandle(file);
  return TerminateProcess(GetCurrentProcess(), 0);
}

static LONG WINAPI onException(EXCEPTION_POINTERS *pointers) {
  fault = {GetCurrentThreadId(), pointers, FALSE};
  SetEvent(faulted);
  Sleep(INFINITE);
  return 0;
}

int main(int count, char **arguments) {
  if (count == 2) {
    ULONG reserve = 64 << 10;
    SetThreadStackGuarantee(&reserve);
    faulted = CreateEventA(nullptr, FALSE, FALSE, nullptr);
    CreateThread(nullptr, 0, writeDump, nullptr, 0, nullptr);
    AddVectoredExceptionHandler(1, onException);
  }
  return tide_run(arguments[1][0]) + 1;  // at host
}
