; Installs for one user, so that no administrator is needed. build.py defines VERSION, WORK, OUT and KILOBYTES.
; Exit codes: 2 if nothing was installed or removed, and 3 if the installed program does not run.

Target amd64-unicode
SetCompressor zlib  ; LZMA would save a third, at several times the wait for building and installing
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define NAME "LMNN Explorer"
!define WINDOW "$INSTDIR\program\${NAME}.exe"
!define UNINSTALLER "Uninstall ${NAME}.exe"
!define APP_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\LMNNExplorer"
!define FILE_TYPE "LMNNExplorer.Project"

Name "${NAME}"
OutFile "${OUT}"
BrandingText "${NAME} ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${APP_KEY}" InstallLocation
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "${NAME}"
VIAddVersionKey FileDescription "${NAME} Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "The ${NAME} contributors"

!define MUI_ICON "${WORK}/icon.ico"
!define MUI_UNICON "${WORK}/icon.ico"
!define MUI_DIRECTORYPAGE_TEXT_TOP "${NAME} will be installed for you alone, in the folder below. This takes a few minutes. \
    An earlier version is replaced, and your work and settings are kept.$\n$\n\
    It is free, under the MIT licence. The folder $\"licences$\" will have the terms of all that comes with it."
!define MUI_FINISHPAGE_TEXT "${NAME} is now in the Start menu."
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "${NAME} will be removed. Your work and settings are kept."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Fail CODE TEXT
    MessageBox MB_ICONSTOP "${TEXT}" /SD IDOK
    SetErrorLevel ${CODE}
    Abort "${TEXT}"
!macroend

; Calls a function of lmnn_setup.py, and leaves its exit code in $0.
!macro Python CALL
    nsExec::ExecToLog '"$INSTDIR\program\python.exe" -c "import lmnn_setup; lmnn_setup.${CALL}"'
    Pop $0
!macroend

; Windows lets nobody write to a library that a running program has loaded.
!macro WaitUntilClosed FOLDER
    ${DoWhile} ${FileExists} "${FOLDER}\program\python3.dll"
        ClearErrors
        FileOpen $0 "${FOLDER}\program\python3.dll" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${NAME} is running. Save your work, close it, and press Retry." /SD IDCANCEL IDCANCEL`
            SetErrorLevel 2
            Abort "${NAME} is running, so nothing was changed."
        ${EndIf}
    ${Loop}
!macroend

; An earlier version's own uninstaller knows best what it installed. With _?= it is waited for, and stays behind.
!macro RemoveEarlier FOLDER
    ${If} ${FileExists} "${FOLDER}\${UNINSTALLER}"
        !insertmacro WaitUntilClosed "${FOLDER}"
        DetailPrint "Removing the earlier version"
        StrCpy $0 "not started"
        ExecWait '"${FOLDER}\${UNINSTALLER}" /S _?=${FOLDER}' $0
        ${If} $0 != 0
            !insertmacro Fail 2 "The earlier version could not be removed from ${FOLDER}. Restart the computer, and try again."
        ${EndIf}
        Delete "${FOLDER}\${UNINSTALLER}"
        RMDir "${FOLDER}"
    ${EndIf}
!macroend

!macro TellWindows
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"  ; SHCNE_ASSOCCHANGED
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

Function .onInit
    ${IfNot} ${AtLeastWin10}
        !insertmacro Fail 2 "${NAME} needs Windows 10 or later."
    ${EndIf}
FunctionEnd

Section
    ; Uninstalling removes these three folders whole, so they must not be the user's.
    ${IfNot} ${FileExists} "$INSTDIR\${UNINSTALLER}"
        ${If} ${FileExists} "$INSTDIR\program"
        ${OrIf} ${FileExists} "$INSTDIR\commands"
        ${OrIf} ${FileExists} "$INSTDIR\licences"
            !insertmacro Fail 2 "$INSTDIR already has a folder named program, commands or licences. Install into another."
        ${EndIf}
    ${EndIf}
    ; Before the earlier version goes, we must know that this one can take its place.
    CreateDirectory "$INSTDIR"
    ClearErrors
    GetTempFileName $0 "$INSTDIR"
    ${If} ${Errors}
        !insertmacro Fail 2 "You may not write to $INSTDIR. Install into a folder of your own."
    ${EndIf}
    Delete $0

    ReadRegStr $1 HKCU "${APP_KEY}" InstallLocation
    ${If} $1 != ""
        !insertmacro RemoveEarlier $1
    ${EndIf}
    !insertmacro RemoveEarlier $INSTDIR

    ; The uninstaller comes first, so that an installation that is cut short can be removed or repeated.
    SetOutPath "$INSTDIR"
    WriteUninstaller "$INSTDIR\${UNINSTALLER}"
    WriteRegStr HKCU "${APP_KEY}" DisplayName "${NAME}"
    WriteRegStr HKCU "${APP_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${APP_KEY}" DisplayIcon "${WINDOW}"
    WriteRegStr HKCU "${APP_KEY}" Publisher "The ${NAME} contributors"
    WriteRegStr HKCU "${APP_KEY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${APP_KEY}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
    WriteRegStr HKCU "${APP_KEY}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
    WriteRegDWORD HKCU "${APP_KEY}" EstimatedSize ${KILOBYTES}
    WriteRegDWORD HKCU "${APP_KEY}" NoModify 1
    WriteRegDWORD HKCU "${APP_KEY}" NoRepair 1

    DetailPrint "Copying the program"
    SetDetailsPrint none
    File /r "${WORK}/stage/*"
    SetDetailsPrint both

    SetOutPath "$PROFILE"  ; the folder that the shortcut starts in
    CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "${WINDOW}"
    WriteRegStr HKCU "Software\Classes\.lmnn" "" "${FILE_TYPE}"
    WriteRegStr HKCU "Software\Classes\${FILE_TYPE}" "" "${NAME} project"
    WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\DefaultIcon" "" "${WINDOW},0"
    WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\shell\open\command" "" '"${WINDOW}" "%1"'
    !insertmacro Python "set_on_path(True)"
    !insertmacro TellWindows

    DetailPrint "Compiling the solver for this computer. This takes a minute or two."
    !insertmacro Python "prepare()"
    ${If} $0 != 0
        SetDetailsView show
        !insertmacro Fail 3 "${NAME} was copied, but does not run on this computer. The details say why."
    ${EndIf}
SectionEnd

Section Uninstall
    !insertmacro WaitUntilClosed $INSTDIR
    !insertmacro Python "set_on_path(False)"
    DetailPrint "Removing the program"
    SetDetailsPrint none
    ClearErrors
    RMDir /r "$INSTDIR\program"
    RMDir /r "$INSTDIR\commands"
    RMDir /r "$INSTDIR\licences"
    SetDetailsPrint both
    ${If} ${Errors}
        !insertmacro Fail 2 "Some files in $INSTDIR are in use. Restart the computer, and uninstall again."
    ${EndIf}

    Delete "$SMPROGRAMS\${NAME}.lnk"
    ReadRegStr $0 HKCU "Software\Classes\.lmnn" ""
    ${If} $0 == "${FILE_TYPE}"
        DeleteRegKey HKCU "Software\Classes\.lmnn"
    ${EndIf}
    DeleteRegKey HKCU "Software\Classes\${FILE_TYPE}"
    DeleteRegKey HKCU "${APP_KEY}"
    !insertmacro TellWindows
    Delete "$INSTDIR\${UNINSTALLER}"
    RMDir "$INSTDIR"  ; only if the user keeps nothing there
    SetErrorLevel 0
SectionEnd
