@echo off
rem Runs the display of display.toml in this folder, and again 5 seconds after each failure.
rem Closing the display's window is no failure, and ends this too.
setlocal
title Vizir display

rem Keep vizir.exe in this folder or on the PATH, or give its whole path here.
set "VIZIR=vizir.exe"
if exist "%~dp0vizir.exe" set "VIZIR=%~dp0vizir.exe"

:run
rem Messages go to a file, since selecting text in a console holds up the program that writes there.
"%VIZIR%" serve "%~dp0display.toml" 2>"%TEMP%\vizir-messages.txt"
if "%errorlevel%"=="0" exit /b 0
type "%TEMP%\vizir-messages.txt"
timeout /t 5 /nobreak >nul
goto run
