"""The lessons and the manual as web pages that need no kernel and no network."""
