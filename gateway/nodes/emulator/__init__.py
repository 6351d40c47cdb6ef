"""An ESP32-S3 board in software: the real MicroPython interpreter, and models of what surrounds it."""
