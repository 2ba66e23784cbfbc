# Has run-display.cmd of this folder start whenever this user logs on. Run it once, as the user of the display:
#
#   powershell -ExecutionPolicy Bypass -File install-task.ps1
#
# To undo it: Unregister-ScheduledTask 'Vizir display'
#
# It is a task and not a service, because a service cannot show a window. The batch file does the restarting, because
# Task Scheduler does not restart a program that has started and then failed.

$ErrorActionPreference = 'Stop'
$user = [System.Security.Principal.WindowsIdentity]::GetCurrent().Name
$task = @{
    TaskName  = 'Vizir display'
    Action    = New-ScheduledTaskAction -Execute $env:ComSpec -Argument '/c .\run-display.cmd' -WorkingDirectory $PSScriptRoot
    Trigger   = New-ScheduledTaskTrigger -AtLogOn -User $user
    Principal = New-ScheduledTaskPrincipal -UserId $user -LogonType Interactive
    # By default a task is ended after three days, runs below normal priority, and stops on a battery or a UPS.
    Settings  = New-ScheduledTaskSettingsSet -ExecutionTimeLimit ([TimeSpan]::Zero) -Priority 4 `
        -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries -MultipleInstances IgnoreNew
}
Register-ScheduledTask @task -Force
