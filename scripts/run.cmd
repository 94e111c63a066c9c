@echo off
rem Opens the window on FILE, or on the wine sample. Double-click it, or drop a file on it.
rem Usage: scripts\run.cmd [FILE]
setlocal
title LMNN Explorer
set "file=%~1"
if not defined file set "file=sample:wine"
set "python=%~dp0..\.venv\Scripts\python.exe"
pushd "%~dp0.."

if exist .venv\Scripts\pip.exe goto install
rem Python 3.13 comes first, as the last for which every library has a wheel.
set "found="
for %%P in ("py -3.13" "py -3.12" "py -3.11" "py -3" "python" "python3") do call :consider %%P
if not defined found goto no_python
call %found% -m venv .venv
if %errorlevel% neq 0 goto failed

:install
rem .venv has a record of the pyproject.toml that it was installed from. The import fails if the folder has moved.
"%python%" -c "import filecmp, lmnn_core, sys; sys.exit(not filecmp.cmp('pyproject.toml', '.venv/installed.toml'))" >nul 2>&1
if %errorlevel% equ 0 goto open
echo Installing LMNN Explorer and its libraries into .venv. This takes a few minutes, once.
"%python%" -m pip install --quiet --disable-pip-version-check --editable .
if %errorlevel% neq 0 goto failed
copy /y pyproject.toml .venv\installed.toml >nul

:open
popd
rem -P keeps the user's own scripts, in the current folder, from passing for libraries.
"%python%" -P -m lmnn_core.warm_up
if %errorlevel% neq 0 goto failed
echo Opening LMNN Explorer. Leave this console open: closing it ends the program.
rem Not lmnn-gui.exe, which has no console to say why it can't start.
"%python%" -P -m lmnn_gui "%file%"
if %errorlevel% neq 0 goto failed
exit /b 0

:consider
if defined found exit /b
call %~1 -c "import sys; sys.exit(sys.version_info < (3, 11) or sys.maxsize.bit_length() < 63)" >nul 2>&1
if %errorlevel% equ 0 set "found=%~1"
exit /b

:no_python
echo LMNN Explorer needs a 64-bit Python, 3.11 or newer. Install Python 3.13 from python.org, and run this again.

:failed
echo.
echo LMNN Explorer has stopped, for the reason above.
pause
exit /b 1
