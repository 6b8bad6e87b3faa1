"""Windows' answer to a process group: a job holds a program and all that it starts, even orphans.

The system ends a job when its last handle closes, so nothing in it outlives us, however we die.
"""

import subprocess
import sys

if sys.platform == "win32":
    import ctypes

    import win32api
    import win32con
    import win32job

    # Start a program with these, and then make its Job. It waits, so it starts nothing outside the job.
    # Its own group keeps from it the Ctrl+C that a console sends to every program.
    CREATION_FLAGS = win32con.CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP

    class Job:
        def __init__(self, pid: int) -> None:
            self.handle = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self.handle, kind)
            limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self.handle, kind, limits)
            process = win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, pid)
            win32job.AssignProcessToJobObject(self.handle, process)
            # Popen keeps no handle of the first thread, so the whole process is resumed.
            ctypes.windll.ntdll.NtResumeProcess(ctypes.c_void_p(int(process)))

        def end(self) -> None:
            win32job.TerminateJobObject(self.handle, 1)

else:
    CREATION_FLAGS = 0
