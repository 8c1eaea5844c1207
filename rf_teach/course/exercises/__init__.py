"""Each lesson's exercises, as the list `EXERCISES` of its module."""
