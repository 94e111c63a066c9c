/* "LMNN Explorer.exe" runs the window in its own process, so that the taskbar shows and pins it, and not Python. */

#include <Python.h>
#include <windows.h>

int WINAPI wWinMain(HINSTANCE instance, HINSTANCE previous, PWSTR line, int show) {
    static wchar_t python[32768];
    GetModuleFileNameW(NULL, python, ARRAYSIZE(python));
    wcscpy(wcsrchr(python, L'\\') + 1, L"pythonw.exe");

    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.isolated = 1;
    config.parse_argv = 0;
    PyConfig_SetArgv(&config, __argc, __wargv);
    PyConfig_SetString(&config, &config.executable, python); /* which worker processes are started with */
    PyConfig_SetString(&config, &config.run_module, L"lmnn_gui");
    int status = PyStatus_Exception(Py_InitializeFromConfig(&config)) ? 1 : Py_RunMain();
    if (status)
        MessageBoxW(NULL,
                    L"LMNN Explorer has stopped. To see why, open Command Prompt and run lmnn-gui. "
                    L"If a file is missing, run the installer again.",
                    L"LMNN Explorer", MB_ICONERROR);
    return status;
}
