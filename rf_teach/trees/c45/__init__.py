"""C4.5 (Quinlan, 1993), as Weka's J48 implements it: split search, building and pruning."""
