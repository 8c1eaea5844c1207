# Usage: Rscript ranger.R DIRECTORY N_TREES MAX_FEATURES N_CLASSES N_THREADS
# Prints a JSON array: the minimum fit time in seconds, then the test predictions.
library(ranger)

args <- commandArgs(trailingOnly = TRUE)
directory <- args[1]
n_trees <- as.integer(args[2])
max_features <- as.integer(args[3])
n_classes <- as.integer(args[4]) # 0 for regression
n_threads <- as.integer(args[5])

train <- read.csv(file.path(directory, "train.csv"), stringsAsFactors = TRUE)
test <- read.csv(file.path(directory, "test.csv"), stringsAsFactors = TRUE)
x <- train[names(train) != "y"]
y <- if (n_classes > 0) factor(train$y) else train$y

# The stopping rule is that of measure_min_time in timing.py.
durations <- c()
while (length(durations) < 2 || (sum(durations) < 0.5 && length(durations) < 50)) {
  start <- Sys.time()
  forest <- ranger(
    x = x, y = y, num.trees = n_trees, mtry = max_features, num.threads = n_threads,
    min.node.size = 1, oob.error = FALSE, respect.unordered.factors = "order",
    verbose = FALSE, seed = 1
  )
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  durations <- c(durations, seconds)
  if (durations[1] > 2) break
}

predictions <- as.character(predict(forest, test)$predictions)
cat("[", paste(c(min(durations), predictions), collapse = ","), "]")
