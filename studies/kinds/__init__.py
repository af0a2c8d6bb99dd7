"""The kinds of study. Each module declares one ``KIND``, named after the module."""
