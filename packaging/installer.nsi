; The per-user installer. build.py defines the names in capitals that are not defined here.

; Debian's NSIS makes 64-bit installers, which wine needs. Windows' own makes 32-bit ones only.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
  Target amd64-unicode
!else
  Target x86-unicode
!endif
!ifdef QUICK
  SetCompress off
!else
  SetCompressor /SOLID lzma
  SetCompressorDictSize 64 ; Enough to see that the two programs are nearly the same file.
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define WINDOWED "${NAME}.exe"
!define FILE_TYPE "CombustionWorkbench.Project"
!define CLASSES "Software\Classes"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\CombustionWorkbench"

Name "${NAME}"
OutFile "${INSTALLER}"
BrandingText "${NAME} ${VERSION}"
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!searchparse /file "${__FILEDIR__}/../LICENSE" "Copyright " HOLDERS
VIProductVersion "${NUMERIC_VERSION}"
VIAddVersionKey ProductName "${NAME}"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileDescription "${NAME} Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "Copyright ${HOLDERS}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_DIRECTORYPAGE_TEXT_TOP "${NAME} is installed for you alone, and needs no \
  administrator rights. Any earlier version is replaced. Your projects are not touched."
!define MUI_FINISHPAGE_RUN "$INSTDIR\${WINDOWED}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "${NAME} will be removed. Your projects are kept, even any \
  that you saved in this folder."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse message
  MessageBox MB_OK|MB_ICONSTOP "${message}" /SD IDOK
  SetErrorLevel 2
  Quit
!macroend

; A program that is running cannot be opened for writing.
!macro WaitUntilClosed program
  ${DoWhile} ${FileExists} "${program}"
    ClearErrors
    FileOpen $9 "${program}" a
    ${IfNot} ${Errors}
      FileClose $9
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${NAME} is running. Save your \
      work, close it, and press Retry." /SD IDCANCEL IDRETRY`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

!macro RefreshExplorer
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
  ${IfNot} ${AtLeastBuild} 17763
  ${OrIfNot} ${RunningX64}
    !insertmacro Refuse "${NAME} needs 64-bit Windows 10, version 1809, or later."
  ${EndIf}
FunctionEnd

Section
  ; Before the earlier version goes, make sure that this one can take its place.
  CreateDirectory "$INSTDIR"
  ClearErrors
  GetTempFileName $0 "$INSTDIR"
  ${If} ${Errors}
    !insertmacro Refuse "You cannot write in $INSTDIR. Run Setup again, and choose a folder of your own."
  ${EndIf}
  Delete $0

  ; Only the earlier version's uninstaller knows which files were its own.
  ReadRegStr $0 HKCU "${ENTRY}" InstallLocation
  ${If} $0 != ""
  ${AndIf} ${FileExists} "$0\Uninstall.exe"
    !insertmacro WaitUntilClosed "$0\${WINDOWED}"
    !insertmacro WaitUntilClosed "$0\workbench.exe"
    DetailPrint "Removing the earlier version"
    ExecWait '"$0\Uninstall.exe" /S _?=$0'
    Delete "$0\Uninstall.exe"
    RMDir $0
  ${EndIf}

  ; The uninstaller comes first, so that an installation that is cut short can be removed.
  SetOutPath "$INSTDIR"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  WriteRegStr HKCU "${ENTRY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\${WINDOWED}"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
  File /r "${PROGRAM}\*"

  SetOutPath "$DOCUMENTS" ; Where the shortcut starts the program.
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "$INSTDIR\${WINDOWED}"

  ReadRegStr $0 HKCU "${CLASSES}\.cwb" ""
  ${If} $0 != "${FILE_TYPE}"
    WriteRegStr HKCU "${ENTRY}" EarlierFileType $0
  ${EndIf}
  WriteRegStr HKCU "${CLASSES}\.cwb" "" "${FILE_TYPE}"
  WriteRegStr HKCU "${CLASSES}\.cwb\OpenWithProgids" "${FILE_TYPE}" ""
  WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}" "" "${NAME} project"
  WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\DefaultIcon" "" "$INSTDIR\${WINDOWED},0"
  WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\shell\open\command" "" '"$INSTDIR\${WINDOWED}" "%1"'
  !insertmacro RefreshExplorer
SectionEnd

Section Uninstall
  !insertmacro WaitUntilClosed "$INSTDIR\${WINDOWED}"
  !insertmacro WaitUntilClosed "$INSTDIR\workbench.exe"
  !include "${REMOVAL}"
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${NAME}.lnk"
  RMDir /r "$LOCALAPPDATA\${NAME}\cache" ; Autosaves and the log are beside it, and stay.

  ; Another program may have had .cwb before us, or have taken it since.
  ReadRegStr $0 HKCU "${CLASSES}\.cwb" ""
  ReadRegStr $1 HKCU "${ENTRY}" EarlierFileType
  ${If} $0 == "${FILE_TYPE}"
    DeleteRegValue HKCU "${CLASSES}\.cwb" ""
    ${If} $1 != ""
      WriteRegStr HKCU "${CLASSES}\.cwb" "" $1
    ${EndIf}
  ${EndIf}
  DeleteRegValue HKCU "${CLASSES}\.cwb\OpenWithProgids" "${FILE_TYPE}"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.cwb\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.cwb"
  DeleteRegKey HKCU "${CLASSES}\${FILE_TYPE}"
  !insertmacro RefreshExplorer
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
