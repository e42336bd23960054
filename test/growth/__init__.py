"""The check that planning and start-up grow no faster than stock's."""
