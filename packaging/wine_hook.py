"""Works around a difference of wine 8 from Windows. Has no effect on Windows."""

import ctypes

if hasattr(ctypes.windll.ntdll, "wine_get_version"):
    from PySide6.QtGui import QGuiApplication

    # Qt would crash as it asked for the desktop's colours.
    QGuiApplication.setDesktopSettingsAware(False)
