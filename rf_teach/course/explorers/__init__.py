"""Each lesson's explorers, which `rf.explore` lists."""
