"""The parts of `commands_speed.py`."""
