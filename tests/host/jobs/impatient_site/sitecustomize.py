"""Python loads this as it starts. In a job's runner, it shortens each wait for an idle task."""

import sys

if "host.jobs.runner" in sys.orig_argv:
    from host.jobs.background import activity

    activity.LOOK_S /= 5
    activity.QUIET_S /= 10
    activity.DOUBT_S /= 30
    activity.SILENT_S /= 60
