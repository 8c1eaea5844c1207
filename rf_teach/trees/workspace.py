"""Version 1 pickles name `Settings` in this module, so neither can move."""

from rf_teach.migrations import Version1Settings

Settings = Version1Settings
