"""Running an installation: doctor, backup, the service and the watchdog."""
