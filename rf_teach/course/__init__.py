"""The course's content, by lesson. The library finds it by name, and never imports it."""
