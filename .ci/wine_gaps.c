/* Fills the gaps in Wine 8 that stop Rust programs, codex.exe among them.
 *
 * It is built as bcryptprimitives.dll, which they all load and Wine 8 lacks. */

#include <windows.h>

#include <dbghelp.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T size) {
  return RtlGenRandom(buffer, size);
}

/* Rust unlocks a file twice and expects Windows' "not locked". Wine says "lock violation", which
 * ends Codex's app server as it starts. */
static BOOL WINAPI unlock_as_windows(HANDLE file, DWORD low, DWORD high, DWORD count_low,
                                     DWORD count_high) {
  BOOL unlocked = UnlockFile(file, low, high, count_low, count_high);
  if (!unlocked && GetLastError() == ERROR_LOCK_VIOLATION) SetLastError(ERROR_NOT_LOCKED);
  return unlocked;
}

/* Wine wants more than the limited right to tell whether a process is in a job, which Codex asks
 * when it stops a server. */
static HANDLE WINAPI open_as_windows(DWORD rights, BOOL inherited, DWORD id) {
  if (rights & PROCESS_QUERY_LIMITED_INFORMATION) rights |= PROCESS_QUERY_INFORMATION;
  return OpenProcess(rights, inherited, id);
}

static void replace_import(const char *name, void *new) {
  void *old = GetProcAddress(GetModuleHandleW(L"kernel32"), name);
  ULONG size = 0;
  DWORD protection;
  void **imports =
      ImageDirectoryEntryToData(GetModuleHandleW(NULL), TRUE, IMAGE_DIRECTORY_ENTRY_IAT, &size);
  for (ULONG i = 0; i < size / sizeof *imports; i++) {
    if (imports[i] != old) continue;
    VirtualProtect(&imports[i], sizeof *imports, PAGE_READWRITE, &protection);
    imports[i] = new;
    VirtualProtect(&imports[i], sizeof *imports, protection, &protection);
  }
}

BOOL WINAPI DllMain(HINSTANCE library, DWORD event, void *reserved) {
  if (event == DLL_PROCESS_ATTACH) {
    replace_import("UnlockFile", unlock_as_windows);
    replace_import("OpenProcess", open_as_windows);
  }
  return TRUE;
}
